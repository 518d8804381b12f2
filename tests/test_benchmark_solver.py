import copy

import bars
import gymnasium as gym
import pytest
import store
from solver import scripted_returns
from suites import KEY_CORRIDOR, MULTI_ROOM, PUT_NEAR, baby, grid


def best_return(task, seed):
    """Breadth-first search in the simulator itself."""
    start = gym.make(task).unwrapped
    start.reset(seed=seed)
    frontier, seen = [start], set()
    for world in frontier:
        for action in range(world.action_space.n):
            after = copy.deepcopy(world)
            _, reward, terminated, _, _ = after.step(action)
            if reward > 0:
                return reward
            state = (after.grid.encode().tobytes(), *after.agent_pos, after.agent_dir)
            if not terminated and state not in seen:
                seen.add(state)
                frontier.append(after)


@pytest.mark.parametrize("task", [grid("DoorKey-5x5"), grid("LavaGapS5"), grid("PutNear-6x6-N2", 1)])
def test_the_search_is_as_good_as_trying_everything(task):
    assert scripted_returns(task, 1) == [best_return(task, 0)]


@pytest.mark.parametrize("task", [MULTI_ROOM, PUT_NEAR, grid("LockedRoom"), grid("MemoryS11"), baby("PutNextLocal")])
def test_the_solver_succeeds(task):
    assert min(scripted_returns(task, 3)) > 0


@pytest.mark.parametrize(
    ("returns", "bar"), [(None, 0.8), ([0.0], 0.8), ([0.9], 0.8), ([0.6], 0.51), ([0.0, 0.95], 0.8)]
)
def test_only_a_solver_whose_successes_are_slow_lowers_the_bar(monkeypatch, tmp_path, returns, bar):
    monkeypatch.setattr(bars, "scripted_returns", lambda task, episodes: returns)
    assert bars.bars([KEY_CORRIDOR], tmp_path) == {KEY_CORRIDOR: bar}
    assert bars.bar(*store.read(tmp_path / store.SOLVER)) == bar
