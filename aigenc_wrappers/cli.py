"""The command line. It imports the heavy modules only inside a command, so that `--help` is quick."""

from pathlib import Path
from typing import Annotated, Any, Literal

import typer
from rich.console import Console
from rich.table import Table

from aigenc_wrappers.errors import AigencError

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
_INTERRUPTED = 130

Device = Annotated[str, typer.Option(help="cpu, cuda, cuda:1 and so on, or auto.")]
Episodes = Annotated[int, typer.Option(min=1, max=1_000_000, help="How many episodes to evaluate on.")]
EnvArgs = Annotated[
    list[str] | None,
    typer.Option(
        metavar="NAME=VALUE", help="A keyword argument for the env, such as arena=my/arenas. Repeat for more."
    ),
]
WrapArgs = Annotated[
    list[str] | None, typer.Option(metavar="NAME=VALUE", help="The same for aigenc.wrap, such as blending=false.")
]
AlgoArgs = Annotated[
    list[str] | None, typer.Option(metavar="NAME=VALUE", help="The same for the algorithm, such as learning_rate=3e-4.")
]
StartingMemory = Annotated[
    Path | None, typer.Option(help="Start from a copy of the memory in this file, or folder from train or pretrain.")
]
Address = Annotated[
    str | None, typer.Option(help="A Ray cluster's HOST:PORT, or auto.", show_default="a local Ray, on loopback")
]
SavedRun = Annotated[Path, typer.Argument(help="A folder from `aigenc train`, or a file from sb3.save.")]
FirstSeed = Annotated[int | None, typer.Option(min=0, help="The first episode's seed.", show_default="fresh")]


def _console(stderr: bool = False) -> Console:
    """Ids and paths that users typed are printed as they are."""
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False, soft_wrap=True)


def _given(**settings: Any) -> dict[str, Any]:
    return {name: value for name, value in settings.items() if value is not None}


@app.callback()
def aigenc() -> None:
    """Train Stable-Baselines3 agents that see objects and remember situations."""


@app.command()
def pretrain(
    env_id: Annotated[str, typer.Argument(help="A Gymnasium id of an env that shows images, such as ALE/Pong-v5.")],
    slots: Annotated[int | None, typer.Option(help="The most objects in a frame, up to 12.", show_default="8")] = None,
    steps: Annotated[int | None, typer.Option(help="Random steps, over all envs.", show_default="4000")] = None,
    updates: Annotated[int | None, typer.Option(help="Gradient steps.", show_default="1500")] = None,
    seed: Annotated[int | None, typer.Option(show_default="0")] = None,
    out: Annotated[Path | None, typer.Option(help="The folder to write.", show_default="runs/ENV_ID-slots-N")] = None,
    memory: Annotated[Path | None, typer.Option(help="Add the model to a copy of this memory.")] = None,
    n_envs: Annotated[int | None, typer.Option(help="Envs that play.", show_default="8")] = None,
    device: Device = "auto",
) -> None:
    """Learn to find objects in an env's images. Write a memory for `aigenc train --memory`, and a picture of masks."""
    from aigenc_wrappers.commands.pretrain import pretrain_run

    asked = _given(slots=slots, steps=steps, updates=updates, seed=seed, n_envs=n_envs)
    pretrain_run(_console(), env_id, asked, out, memory, device)


@app.command()
def train(
    env_id: Annotated[str | None, typer.Argument(help="A Gymnasium id, such as MiniGrid-KeyCorridorS3R3-v0.")] = None,
    algo: Annotated[str | None, typer.Option(help="ppo, dqn, sac or another of the 13.", show_default="ppo")] = None,
    steps: Annotated[
        int | None, typer.Option(min=1, help="Primitive steps in all, over all envs.", show_default="10000")
    ] = None,
    seed: Annotated[int | None, typer.Option(min=0, max=2**31, show_default="0")] = None,
    out: Annotated[Path | None, typer.Option(help="The run's folder.", show_default="runs/ENV_ID-N")] = None,
    resume: Annotated[bool, typer.Option("--resume", help="Continue the run in --out from its checkpoint.")] = False,
    memory: StartingMemory = None,
    n_envs: Annotated[int | None, typer.Option(min=1, help="Envs that share the memory.", show_default="8")] = None,
    matcher: Annotated[str | None, typer.Option(help="A name from `aigenc plugins`.")] = None,
    perceiver: Annotated[str | None, typer.Option(help="A name from `aigenc plugins`.")] = None,
    env_arg: EnvArgs = None,
    wrap_arg: WrapArgs = None,
    algo_arg: AlgoArgs = None,
    device: Device = "auto",
    episodes: Episodes = 100,
    vec_env: Annotated[
        Literal["dummy", "subproc", "ray"],
        typer.Option(help="Step the envs in this process, in a process each, or in Ray actors."),
    ] = "dummy",
    workers: Annotated[
        int | None, typer.Option(min=1, help="Ray actors that hold the envs.", show_default="one for each free CPU")
    ] = None,
    address: Address = None,
) -> None:
    """Train, write the model, its memory, a curve and a GIF, and evaluate on fresh seeds. Ctrl-C saves and stops."""
    from aigenc_wrappers.commands import env_args
    from aigenc_wrappers.commands.train import train
    from aigenc_wrappers.commands.workers import Workers

    asked = _given(env_id=env_id, algo=algo, budget=steps, seed=seed, n_envs=n_envs)
    asked |= _given(matcher=matcher, perceiver=perceiver)
    for (field, flag), pairs in zip(env_args.FLAGS.items(), (env_arg, wrap_arg, algo_arg), strict=True):
        asked[field] = env_args.parse(pairs, flag)
    if not train(_console(), asked, out, resume, memory, device, episodes, Workers(vec_env, workers, address)):
        raise typer.Exit(_INTERRUPTED)


@app.command()
def sweep(
    env_ids: Annotated[list[str], typer.Argument(help="One or more Gymnasium ids.")],
    seeds: Annotated[int, typer.Option(min=1, help="How many seeds for each setting.")] = 5,
    first_seed: Annotated[int, typer.Option(min=0, max=2**31)] = 0,
    steps: Annotated[int, typer.Option(min=1, help="Primitive steps in each run.")] = 10_000,
    out: Annotated[Path | None, typer.Option(help="The sweep's folder.", show_default="runs/ENV_ID-sweep")] = None,
    algo: Annotated[list[str] | None, typer.Option(help="One of the 13.", show_default="ppo")] = None,
    n_envs: Annotated[list[int] | None, typer.Option(min=1, help="Envs in each run.", show_default="8")] = None,
    matcher: Annotated[list[str] | None, typer.Option(help="A name from `aigenc plugins`.")] = None,
    perceiver: Annotated[list[str] | None, typer.Option(help="A name from `aigenc plugins`.")] = None,
    env_arg: EnvArgs = None,
    wrap_arg: WrapArgs = None,
    algo_arg: AlgoArgs = None,
    memory: StartingMemory = None,
    episodes: Episodes = 100,
    jobs: Annotated[int | None, typer.Option(min=1, help="Runs at a time.", show_default="one for each CPU")] = None,
    gpus: Annotated[float, typer.Option(min=0, help="GPUs for each run, such as 0.25.")] = 0,
    address: Address = None,
) -> None:
    """Train every seed of every setting, by Ray Tune. Repeat an option to compare values. Rerun to resume."""
    from aigenc_wrappers.commands import env_args, folder
    from aigenc_wrappers.commands.sweep import command, grid

    choices = _given(env_id=env_ids, algo=algo, n_envs=n_envs, matcher=matcher, perceiver=perceiver)
    pairs = dict(zip(env_args.FLAGS, (env_arg or [], wrap_arg or [], algo_arg or []), strict=True))
    settings, out = grid.settings(choices, pairs, seeds), folder.for_sweep(out, env_ids[0])
    plan = command.Sweep(settings, range(first_seed, first_seed + seeds), steps, episodes, memory, out)
    if not command.sweep(_console(), plan, jobs, gpus, address):
        raise typer.Exit(1)


@app.command("eval")
def evaluate(
    run: SavedRun,
    env: Annotated[str | None, typer.Option(help="An env id.", show_default="the run's own")] = None,
    env_arg: EnvArgs = None,
    episodes: Episodes = 100,
    seed: FirstSeed = None,
    device: Device = "auto",
) -> None:
    """Score a saved run. Nothing is written, to its memory or its folder."""
    from aigenc_wrappers.commands import env_args
    from aigenc_wrappers.commands.score import score_run

    score_run(_console(), run, env, env_args.parse(env_arg), episodes, seed, device)


@app.command()
def score(
    run: SavedRun,
    folder: Annotated[Path, typer.Argument(help="A folder of Animal-AI arena files, at any depth, or one file.")],
    player: Annotated[
        Path | None, typer.Option(help="The executable of your Animal-AI player.", show_default="none: use RayArena")
    ] = None,
    episodes: Annotated[int, typer.Option(min=1, max=1_000_000, help="Episodes in each arena.")] = 1,
    csv: Annotated[Path | None, typer.Option(help="Write a row for each arena to this file.")] = None,
    max_steps: Annotated[
        int, typer.Option(min=1, help="An episode that lasts this long is stopped, and fails.")
    ] = 10_000,
    env_arg: EnvArgs = None,
    seed: FirstSeed = None,
    device: Device = "auto",
) -> None:
    """Score a saved run on every arena in a folder, by category and pass mark. Its memory learns nothing."""
    from aigenc_wrappers.commands import env_args
    from aigenc_wrappers.commands.arenas.command import score_arenas
    from aigenc_wrappers.commands.arenas.playing import Protocol

    env_kwargs = env_args.parse(env_arg) | _given(player=player)
    protocol = Protocol(episodes, max_steps, **_given(seed=seed))
    if not score_arenas(_console(), run, folder, env_kwargs, protocol, csv, device):
        raise typer.Exit(1)


@app.command()
def plugins() -> None:
    """List every perceiver, matcher, completer and option provider, with its origin."""
    from aigenc_wrappers.registry import ROLES, catalogue

    parts, broken = catalogue()
    table = Table("role", "name", "origin", box=None)
    for column in table.columns:
        column.overflow = "fold"
    for part in sorted(parts, key=lambda part: ROLES.index(part.role)):
        clash = sum(other[:2] == part[:2] for other in parts) > 1
        table.add_row(part.role, part.name, part.origin + " (name clash: uninstall one)" * clash)
    console = _console()
    console.print(table)
    for plugin, reason in broken.items():
        console.print(f"The plugin {plugin} failed to load: {reason}")


def main() -> None:
    try:
        app()
    except (ValueError, OSError) as error:
        from aigenc_envs.arenas.files import ArenaError

        if not isinstance(error, AigencError | ArenaError | OSError):
            raise
        _console(stderr=True).print(f"Error: {error}")
        raise SystemExit(1) from None
