import gymnasium as gym
import pytest
from baselines import EpisodicBonus
from helpers import DOOR_KEY
from measure import Ledger, Meter


def solved_after(returns):
    ledger = Ledger(budget=10**6)
    for episode_return in returns:
        ledger.steps += 1
        ledger.end(ledger.begin(), episode_return)
    return ledger.solved_at


@pytest.mark.parametrize(
    ("returns", "steps"),
    [
        ([1] * 99, None),
        ([0] * 10 + [0.9] * 100, 100),
        ([0] * 11 + [1] * 100, 101),
        ([0.79] * 300, None),
    ],
)
def test_solved_takes_ninety_successes_and_a_mean_return_in_a_hundred_episodes(returns, steps):
    assert solved_after(returns) == steps


def test_an_episode_still_running_holds_up_its_window():
    ledger = Ledger(budget=10**6)
    episodes = [ledger.begin() for _ in range(120)]
    for episode in episodes[:50] + episodes[51:]:
        ledger.end(episode, 1.0)
    assert ledger.solved_at is None
    ledger.steps = 777
    ledger.end(50, 0.0)
    assert ledger.solved_at == 777


def test_an_abandoned_episode_is_a_failure():
    env = Meter(gym.make(DOOR_KEY), ledger := Ledger(budget=10))
    env.reset(seed=0), env.step(0), env.reset()
    assert (ledger.returns[0], len(ledger.returns), ledger.steps) == (0, 2, 1)


@pytest.mark.parametrize(("budget", "solved"), [(100, 1), (99, 0)])
def test_a_lower_bar_counts_but_not_past_the_budget(budget, solved):
    ledger = Ledger(budget, bar=0.5)
    for episode_return in [0] * 5 + [0.6] * 95:
        ledger.steps += 1
        ledger.end(ledger.begin(), episode_return)
    row = ledger.summary()
    assert (row["solved"], row["steps"]) == (solved, ledger.budget)
    assert (row["first_successes"], row["last_success"], row["last_return"]) == (15, 0.95, 0.57)
    assert row["curve"].endswith(" 100:0.60")


def test_the_ledger_never_sees_the_bonus():
    env = EpisodicBonus(Meter(gym.make(DOOR_KEY, max_steps=5), ledger := Ledger(budget=10)))
    env.reset(seed=0)
    assert [env.step(0)[1] > 0 for _ in range(5)] == [True, True, True, False, False]
    assert ledger.returns == [0]
