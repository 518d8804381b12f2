"""What each suite runs. Tasks, caps and curricula are all set here."""

from store import Job, stages

SEEDS = (7000, 7100, 7200, 7300, 7400)  # tuning used seeds below 2000; SB3 gives env i the seed plus i


def grid(name, version=0):
    return f"MiniGrid-{name}-v{version}"


def baby(name, version=0):
    return f"BabyAI-{name}-v{version}"


def short(task):
    return task.removeprefix("MiniGrid-").removesuffix("-v0")


DOOR_KEY, UNLOCK_PICKUP, KEY_CORRIDOR = grid("DoorKey-8x8"), grid("UnlockPickup"), grid("KeyCorridorS3R3")
SMALL_DOOR_KEY, LONG_CORRIDOR, BLOCKED = grid("DoorKey-5x5"), grid("KeyCorridorS6R3"), grid("BlockedUnlockPickup")
OBSTRUCTED, FULL_MAZE = grid("ObstructedMaze-2Dlhb", 1), grid("ObstructedMaze-Full", 1)
FETCH, PUT_NEAR, RED_BLUE = grid("Fetch-8x8-N3"), grid("PutNear-8x8-N3", 1), grid("RedBlueDoors-8x8")
GO_TO_LOCAL, PICKUP_DIST, PUT_NEXT = baby("GoToLocal"), baby("PickupDistDebug"), baby("PutNextLocal")
MULTI_ROOM, GO_TO_OBJECT, BOSS = grid("MultiRoom-N6"), grid("GoToObject-8x8-N2", 1), baby("BossLevel")

CAP, ABLATION_CAP, BARE_CAP, PARTS_CAP = 30_000, 60_000, 100_000, 15_000

BASELINE_CAPS = {"cnn ppo": 1_000_000, "bonus ppo": 400_000, "zoo ppo": 100_000, "recurrent cnn ppo": 100_000}
SMALL_BASELINE_CAP = 150_000

ALGORITHMS = (
    "ppo", "a2c", "maskable_ppo", "recurrent_ppo", "trpo", "dqn", "qrdqn",
    "sac", "td3", "ddpg", "tqc", "crossq", "ars", "subprocesses",
)  # fmt: skip

RECORD_CAPS = {
    LONG_CORRIDOR: 30_000,
    OBSTRUCTED: 25_000,
    FULL_MAZE: 60_000,
    MULTI_ROOM: 25_000,
    FETCH: 9_000,
    PICKUP_DIST: 9_000,
    PUT_NEXT: 50_000,
}
# One model and one memory go through a curriculum's (task, primitive steps). Its last task is evaluated.
CURRICULA = [
    [(GO_TO_LOCAL, 5_000)],
    [(GO_TO_LOCAL, 3_000), (PUT_NEXT, 12_000), (baby("Synth"), 10_000), (BOSS, 15_000)],
]
EVALUATION_EPISODES, USUAL_EVALUATION_EPISODES = {GO_TO_LOCAL: 500}, 200

CONDITIONS = ("ppo", "fully observed", "image only", "slippery")

SWEEP_CAP = 60_000
SWEEP_CAPS = {baby("SynthSeq"): 150_000, BOSS: 150_000}  # a task's own cap, in place of SWEEP_CAP
SWEEP_TASKS = (
    *map(grid, ("Empty-16x16", "DistShift2", "LavaGapS7", "LavaCrossingS11N5", "SimpleCrossingS11N5", "FourRooms")),
    *map(grid, ("MazeS15", "MazeLavaS15", "Dynamic-Obstacles-16x16", "DoorKey-16x16", "Unlock", "LockedRoom")),
    *(UNLOCK_PICKUP, BLOCKED, LONG_CORRIDOR, FULL_MAZE, MULTI_ROOM, RED_BLUE, grid("MemoryS17Random")),
    *(FETCH, grid("GoToDoor-8x8"), GO_TO_OBJECT, PUT_NEAR),
    *map(baby, ("GoToObj", "GoToRedBallGrey", "GoToRedBall", "GoToLocal", "PutNextLocal", "PickupLoc")),
    *map(baby, ("GoToObjMaze", "GoTo", "Pickup", "UnblockPickup", "Open", "PutNextS7N4")),
    *(baby("Unlock", 1), baby("GoToImpUnlock", 1), *map(baby, ("Synth", "SynthLoc", "GoToSeq", "SynthSeq")), BOSS),
)

# (source, target). The last source is unrelated to its target.
TRANSFER_PAIRS = [
    (FETCH, PICKUP_DIST),
    (PUT_NEAR, PUT_NEXT),
    (GO_TO_OBJECT, grid("GoToDoor-8x8")),
    (PUT_NEXT, baby("MoveTwoAcrossS5N2")),
    (PICKUP_DIST, FETCH),
    (BLOCKED, UNLOCK_PICKUP),
    (PUT_NEXT, PUT_NEAR),
    (GO_TO_LOCAL, GO_TO_OBJECT),
    (grid("LavaCrossingS9N1"), KEY_CORRIDOR),
]
RETENTION_TASKS = (KEY_CORRIDOR, BLOCKED, FETCH)

PARTS_TASKS = (KEY_CORRIDOR, UNLOCK_PICKUP, BLOCKED, FETCH, RED_BLUE, grid("MemoryS11"))
PARTS = (
    "graph only", "random options", "pruned options", "exact recall", "returns alone", "ppo",
    "shuffled memory", "top choice", "mlp",
)  # fmt: skip

TOOL_MAKING, TOOL_MAKING_STEPS = "AIGenC/ToolMaking-v0", 20_000
IMPASSE_TASKS = (FULL_MAZE, baby("Unlock", 1))

CART_POLE, ACROBOT, PENDULUM, LANDER = "CartPole-v1", "Acrobot-v1", "Pendulum-v1", "LunarLander-v3"
TAXI, LAKE, REPEAT = "Taxi-v4", "FrozenLake8x8-v1", "popgym-RepeatPreviousEasy-v0"
# (the mean return to reach, or None for the registered threshold; over how many episodes in a row). Where harm is
# sought the window is short, since steps that both sides spend on filling it would hide a difference.
THRESHOLDS = {
    **dict.fromkeys((CART_POLE, ACROBOT, LANDER), (None, 20)),
    PENDULUM: (-200, 20),
    **dict.fromkeys((TAXI, LAKE), (None, 100)),
    REPEAT: (0.9, 100),
}
HARM_CAPS = {CART_POLE: 100_000, ACROBOT: 1_000_000, LANDER: 1_000_000}  # rl-zoo3's own lengths
TABLE_CAPS = {TAXI: 150_000, LAKE: 250_000, REPEAT: 60_000}


def _usual(task, agent="ppo", protocol="train", after=()):
    """A task has one cap wherever it can, so that suites share their runs."""
    others = stages(*((other, RECORD_CAPS.get(other, CAP)) for other in after))
    return Job(task, agent, RECORD_CAPS.get(task, CAP), protocol, others)


SUITES = {
    "headline": [
        _usual(task, agent) for task in (DOOR_KEY, UNLOCK_PICKUP, KEY_CORRIDOR) for agent in ("ppo", "sealed")
    ],
    "baselines": [
        *(Job(DOOR_KEY, agent, cap) for agent, cap in BASELINE_CAPS.items()),
        _usual(DOOR_KEY),
        *(Job(SMALL_DOOR_KEY, agent, SMALL_BASELINE_CAP) for agent in BASELINE_CAPS),
        _usual(SMALL_DOOR_KEY),
    ],
    "record": [
        *map(_usual, RECORD_CAPS),
        *(_usual(task, "nonsense") for task in (FETCH, PICKUP_DIST)),
        *(Job(task, "ppo", steps, "evaluate", stages(*before)) for *before, (task, steps) in CURRICULA),
    ],
    "conditions": [_usual(task, agent) for task in (DOOR_KEY, UNLOCK_PICKUP) for agent in CONDITIONS],
    "sweep": [
        Job(task, agent, SWEEP_CAPS.get(task, SWEEP_CAP)) for task in SWEEP_TASKS for agent in ("ppo", "random options")
    ],
    "transfer": [
        *(job for a, b in TRANSFER_PAIRS for job in (_usual(b), _usual(b, protocol="transfer", after=[a]))),
        _usual(RETENTION_TASKS[0], protocol="retain", after=RETENTION_TASKS[1:]),
    ],
    "ablations": [
        _usual(KEY_CORRIDOR),
        Job(KEY_CORRIDOR, "no completion", ABLATION_CAP),
        Job(KEY_CORRIDOR, "working memory only", ABLATION_CAP),
        _usual(UNLOCK_PICKUP),
        *(Job(UNLOCK_PICKUP, f"blindfolded{part}", ABLATION_CAP) for part in ("", " mlp", " returns alone")),
    ],
    "parts": [Job(task, agent, PARTS_CAP) for task in PARTS_TASKS for agent in PARTS],
    "invention": [Job(TOOL_MAKING, agent, TOOL_MAKING_STEPS, "invent") for agent in ("ppo", "sealed")],
    "impasses": [
        _usual(task, agent, "watch", [DOOR_KEY] * (task in IMPASSE_TASKS))
        for task in (DOOR_KEY, UNLOCK_PICKUP, KEY_CORRIDOR, *IMPASSE_TASKS)
        for agent in ("ppo", "no blending")
    ],
    "harm": [
        *(
            Job(task, agent, cap, "reach")
            for task, cap in HARM_CAPS.items()
            for agent in ("unwrapped ppo", "ppo", "no completion")
        ),
        Job(CART_POLE, "ppo, one env", HARM_CAPS[CART_POLE], "reach"),
        *(Job(PENDULUM, agent, 20_000, "reach") for agent in ("unwrapped sac", "sac, one env")),
    ],
    "tables": [
        Job(task, agent, cap, "reach")
        for task, cap in TABLE_CAPS.items()
        for agent in ("unwrapped ppo", "frame-stack ppo" if task == REPEAT else "q-learning", "ppo", "no completion")
    ],
    "pixels": [
        _usual(DOOR_KEY, "pixels"),
        _usual(DOOR_KEY, "pixels, no tiles"),
        Job(DOOR_KEY, "CnnPolicy ppo", 50_000),
    ],
    "algorithms": [*(_usual(UNLOCK_PICKUP, agent) for agent in ALGORITHMS), Job(UNLOCK_PICKUP, "bare ppo", BARE_CAP)],
}


def seeds_of(suite):
    return SEEDS[:1] if suite == "sweep" else SEEDS


def jobs_of(suite):
    """Seed by seed, so that a suite that is cut short is still even."""
    return list(dict.fromkeys(job._replace(seed=seed) for seed in seeds_of(suite) for job in SUITES[suite]))
