import gymnasium as gym
import numpy as np
import pytest
from helpers import LEFT, TOOL_MAKER, play, same_observation
from minigrid.wrappers import FullyObsWrapper
from stable_baselines3.common.vec_env import SubprocVecEnv

import aigenc_wrappers as aigenc
from aigenc_envs import SealedMiniGrid, ToolMaking
from aigenc_envs.tool_making.objects import Obstacle, Part
from aigenc_wrappers import sb3
from aigenc_wrappers.blending import ConceptualSpace, Impasse, NetworkBlender, kept_blends
from aigenc_wrappers.concepts import Fitted

ID = "AIGenC/ToolMaking-v0"


@pytest.fixture
def memory():
    return aigenc.Memory.load(TOOL_MAKER)


def held_out(problem, memory, **settings):
    return aigenc.wrap(gym.make(ID, split="held_out", problem=problem), memory, **settings)


def solved_within(env, episodes):
    return any(play(env, seed)[0]["is_success"] for seed in range(episodes))


def until_a_blend(env):
    observation, _ = env.reset(seed=0)
    while env.env.blend is None:
        observation, _, terminated, truncated, _ = env.step(0)
        if terminated or truncated:
            observation, _ = env.reset()
    return observation


def _digest(stack):
    return stack.memory.digest()


def code(part):
    kind, colour, state = part.encode()
    return kind << 16 | state << 8 | colour


class Contrary(aigenc.Blender):
    def blend(self, first, second):
        return -first


class ReadyMade(ToolMaking):
    """The part that has the right shape has the right colour too. In training no part ever worked as it was."""

    def _gen_grid(self, width, height):
        super()._gen_grid(width, height)
        (obstacle,) = (thing for thing in self.grid.grid if isinstance(thing, Obstacle))
        self.tool = Part(self.rules.needed(obstacle.pattern, obstacle.color))
        for part in [thing for thing in self.grid.grid if isinstance(thing, Part)]:
            if part.color == self.tool.color:
                self.grid.set(*part.cur_pos, None)
            elif part.type == self.tool.type:
                self.put_obj(self.tool, *part.cur_pos)


def test_from_nothing_a_sealed_agent_learns_to_make_tools_that_it_has_never_seen():
    def sealed(memory, **settings):
        return aigenc.wrap(SealedMiniGrid(gym.make(ID, rule_seed=3, **settings), code_seed=1), memory)

    memory = aigenc.Memory()
    env = sealed(memory)
    for seed in range(200):
        play(env, seed)
    assert sum(solved_within(sealed(memory.copy(), split="held_out", problem=p), 3) for p in range(5)) >= 4


def test_blending_solves_held_out_problems_that_are_not_solved_without_it(memory):
    def solved(**settings):
        return sum(solved_within(held_out(problem, memory.copy(), **settings), 3) for problem in range(6))

    assert solved() == 6
    assert solved(blending=False) <= 2


def test_a_blend_that_works_is_kept_with_its_parents_and_then_blending_stops(memory):
    before, env = set(kept_blends(memory)), held_out(0, memory)
    assert solved_within(env, 3)
    assert not env.env.at_impasse
    env.reset()
    assert (env.env.blend, env.graph.blended) == (None, ())
    world = env.unwrapped
    parts = {code(thing): thing.look for thing in world.grid.grid if isinstance(thing, Part)}
    (kept,) = set(kept_blends(memory)) - before
    assert kept.made
    assert kept.tool == code(Part(world.rules.product(*map(parts.get, kept.parents)), made=True))


def test_failed_blends_are_dropped_and_not_tried_again(memory):
    before, env, tried = kept_blends(memory), held_out(0, memory, blender=Contrary), []
    for seed in range(4):
        env.reset(seed=seed)
        done, failing = False, None
        while not done:
            _, _, terminated, truncated, _ = env.step(0)
            done = terminated or truncated
            if failing is not None and failing is not env.env.blend and not failing.found and not done:
                tried.append(failing.parents)
            failing = env.env.blend
    assert len(tried) == len(set(tried)) > 2
    assert not {kept.parents for kept in set(kept_blends(memory)) - set(before)} & set(tried[:-1])


def test_an_unfamiliar_thing_like_a_blend_of_remembered_tools_is_tried_as_a_tool(memory):
    found = 0
    for problem in range(4):
        env = aigenc.wrap(ReadyMade(split="held_out", problem=problem), memory.copy())
        assert solved_within(env, 3)
        found += any(k.tool == code(env.unwrapped.tool) and not k.made for k in kept_blends(env.memory))
    assert found >= 3


def test_the_policy_sees_the_blend_as_a_marked_node_and_its_option_first(memory):
    env = held_out(1, memory)
    observation = until_a_blend(env)
    (node,) = env.graph.blended
    assert env.graph.to_networkx().nodes[env.graph.ids[node]]["blended"]
    assert (env.layout.read(observation, "nodes")[:, 1] == -1).sum() == 1
    assert env.observation_space.contains(observation)
    assert env.slots[0].wanted


def test_a_refit_moves_the_latents_and_not_the_policys_inputs(memory):
    old, other = ConceptualSpace.of(memory), memory.copy()
    order = np.argsort(np.random.default_rng(0).permutation(len(old.features)))
    new = ConceptualSpace.fit(old.features[order], old.affordances[order], old.domains, np.argsort(order)[old.joins])
    other.commit({"conceptual_space": Fitted({**new.arrays, "counts": old.arrays["counts"]})})
    assert np.abs(new.encode(old.features) - old.latents).max() > 0.1
    first, second = (until_a_blend(held_out(0, each)) for each in (memory, other))
    assert second.pop("nodes") == pytest.approx(first.pop("nodes"), abs=0.1)
    assert same_observation(first, second)


def test_a_kept_blend_goes_before_any_other(memory):
    assert solved_within(held_out(0, memory), 3)
    env = held_out(0, memory, blender=Contrary)
    until_a_blend(env)
    assert env.env.blend.parents in [k.parents for k in kept_blends(memory) if k.obstacle == env.env.blend.obstacle]


def test_a_blend_that_the_policy_ignores_is_given_up(memory):
    env = held_out(1, memory).env
    until_a_blend(aigenc.PackGraph(env))
    blend, turns = env.blend, 0
    while env.blend is blend and turns < 20:
        env.step(aigenc.Option("primitive", LEFT))
        turns += 1
    assert turns == 12


@pytest.mark.parametrize(("threshold", "blends"), [(0.3, True), (0.55, False)])
def test_only_the_relaxed_threshold_retrieves_tools_for_a_new_obstacle(memory, threshold, blends):
    env = aigenc.OfferOptions(aigenc.PerceiveConcepts(gym.make(ID, split="held_out", problem=1), memory))
    env = aigenc.PackGraph(aigenc.BlendConcepts(env, threshold=threshold))
    play(env, 0)
    assert bool(env.agent.counters["blends_tried"]) == blends


def test_envs_with_different_spaces_may_share_a_blender(memory):
    old, other, blender = ConceptualSpace.of(memory), memory.copy(), NetworkBlender()
    swapped = {"joins": old.joins[:, [1, 0, 2]]}
    other.commit({"conceptual_space": Fitted(old.arrays | swapped)})
    envs, parents = [held_out(1, each.frozen(), blender=blender) for each in (memory, other)], []
    for env in envs * 2:
        until_a_blend(env)
        parents.append(env.env.blend.parents)
    assert parents == [parents[0], parents[0][::-1]] * 2


def test_a_view_that_hides_the_hand_records_no_trial(memory):
    before = memory.tally("uses").state()
    env = aigenc.wrap(FullyObsWrapper(gym.make(ID)), memory)
    assert sum(play(env, seed)[0]["is_success"] for seed in range(5))
    assert memory.tally("uses").state() == before


def test_a_tool_makers_memory_does_not_stand_in_the_way_of_doors(memory):
    assert solved_within(aigenc.wrap(gym.make("MiniGrid-KeyCorridorS3R3-v0"), memory), 1)


def test_a_frozen_memory_blends_without_changing_and_a_saved_one_blends_alike(memory, tmp_path):
    memory.save(tmp_path / "memory.npz")
    digest, results = memory.digest(), []
    for each in (memory, aigenc.Memory.load(tmp_path / "memory.npz")):
        env = aigenc.wrap(gym.make(ID, split="held_out"), each.frozen())
        results.append([play(env, seed)[1] for seed in range(8)])
        assert env.agent.counters["blends_tried"]
        assert each.digest() == digest
    assert results[0] == results[1]


def test_a_worker_sends_the_space_that_it_has_fitted_to_the_owner():
    envs = sb3.make_vec_env(ID, 2, seed=0, vec_env_cls=SubprocVecEnv, vec_env_kwargs={"start_method": "fork"})
    envs.reset()
    for _ in range(3000):
        envs.step(np.zeros(2, dtype=int))
        if ConceptualSpace.of(envs.memory):
            break
    envs.reset()
    assert not ConceptualSpace.of(envs.memory).collapsed
    assert envs.env_method("call_on_stack", _digest) == [envs.memory.digest()] * 2
    envs.close()


def test_an_impasse_comes_from_failures_or_a_stall_and_ends_with_success_or_progress():
    impasse = Impasse(patience=2, stall=3)
    states = []
    for n_things in (4, 4, 3, 4, 4, 5):
        impasse.note(n_things, 0, 0.0, stuck=False)
        states.append(impasse.holds)
    assert states == [False, False, False, True, True, False]
    states = []
    for success in (False, False, False, True):
        impasse.end_episode(success)
        states.append(impasse.holds)
    assert states == [False, True, True, False]


def test_tasks_with_no_use_for_a_blend_fit_nothing():
    env = aigenc.wrap(gym.make("MiniGrid-UnlockPickup-v0"))
    for seed in range(30):
        play(env, seed)
    assert env.agent.counters["decisions_at_an_impasse"]
    assert ConceptualSpace.of(env.memory) is None
