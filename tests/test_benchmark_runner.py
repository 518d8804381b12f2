import os
import shutil
from collections import defaultdict

import forks
import gymnasium as gym
import invention
import numpy as np
import protocols
import pytest
import report
import run
from agents import AGENTS
from measure import Ledger
from stats import spread
from store import Job, Store, read, stages
from suites import CART_POLE, DOOR_KEY, PARTS, SEEDS, SMALL_DOOR_KEY, SUITES, grid, jobs_of

from aigenc_wrappers.blending import ConceptualSpace

pytestmark = pytest.mark.filterwarnings("ignore:This process .* is multi-threaded")


def figures(steps, solved=1):
    return Ledger(steps).summary() | {"steps": steps, "solved": solved, "curve": f"200:0.1 {steps}:0.9"}


@pytest.fixture
def store(tmp_path):
    return Store(tmp_path)


@pytest.mark.parametrize(
    ("stopped", "shown"),
    [([], "3 1 5 1 5"), ([5], "3 1 >5 1 >5"), ([3, 4, 5], ">3 1 >5 1 >5"), ([1, 2, 3, 4, 5], ">3 >1 >5 >1 >5")],
)
def test_what_rests_on_an_unsolved_run_is_a_lower_bound(stopped, shown):
    values = [4, 2, 5, 1, 3]
    assert " ".join(f"{figure:g}" for figure in spread(values, [value in stopped for value in values])) == shown


def test_the_bootstrap_interval_is_that_of_the_median():
    result = spread(range(101))
    assert (result.low.value, result.high.value) == pytest.approx((40, 60), abs=1)  # from the binomial


def test_suites_name_real_tasks_and_agents_and_go_seed_by_seed():
    jobs = run.select(SUITES)
    assert run.tasks_of(jobs) <= set(gym.registry)
    assert {job.agent for job in jobs} <= set(AGENTS)
    seeds = [job.seed for job in jobs_of("parts")]
    assert seeds == sorted(seeds)


def test_only_a_solved_run_stands_for_another_cap(store):
    solved, unsolved = Job(DOOR_KEY, "ppo", 900, seed=1), Job(DOOR_KEY, "ppo", 900, seed=2)
    store.add("one", solved, figures(500))
    store.add("another", unsolved, figures(900, solved=0))
    found = [bool(store.find(job._replace(budget=cap))) for job in (solved, unsolved) for cap in (400, 900, 2000)]
    assert found == [False, True, True, False, True, False]


def test_a_suite_resumes_and_a_crash_leaves_no_row(store, monkeypatch):
    def protocol(steps, crashes=None):
        return {"train": lambda job, bars: os._exit(1) if job.agent == crashes else figures(steps)}

    monkeypatch.setattr(run, "bars", lambda tasks, folder: defaultdict(float))
    chosen = run.select(["headline"], tasks=["DoorKey-8x8"], seeds=SEEDS[:1])
    monkeypatch.setattr(forks, "PROTOCOLS", protocol(111, crashes="sealed"))
    assert [job.agent for job in run.run(chosen, store)] == ["sealed"]
    monkeypatch.setattr(forks, "PROTOCOLS", protocol(222))
    store = Store(store.folder)
    assert run.run(chosen, store) == []
    assert [store.find(job)["steps"] for job in chosen] == ["111", "222"]
    store.discard(run.select(["conditions"], only=["ppo"]))
    assert [store.find(job) is None for job in chosen] == [True, False]


@pytest.mark.parametrize(("solved", "rows"), [(1, 1), (0, 2)])
def test_a_run_under_another_cap_is_made_only_if_the_first_does_not_answer_for_it(store, monkeypatch, solved, rows):
    monkeypatch.setattr(run, "bars", lambda tasks, folder: {})
    monkeypatch.setattr(run, "figures_of", lambda bars, job: figures(500, solved))
    run.run({Job(DOOR_KEY, "ppo", cap): "suite" for cap in (900, 2_000)}, store)
    assert len(read(store.folder / "suite.csv")) == rows


def test_the_report_keeps_the_prose_and_shows_what_was_not_run(store, tmp_path):
    page = shutil.copy(report.PAGE, tmp_path / "results.md")
    first = jobs_of("baselines")[0]
    store.add("baselines", first, figures(first.budget, solved=0))
    report.regenerate(store, page)
    text = page.read_text()
    assert f"| 0/1 (4 not run) | >{first.budget:,} |" in text
    assert "| not run |" in text
    assert "\n## Algorithms\n" in text
    assert (tmp_path / "curves-baselines.png").exists()
    report.regenerate(store, page)
    assert page.read_text() == text


@pytest.mark.parametrize("agent", [*PARTS, "blindfolded", "nonsense", "slippery", "bonus ppo"])
def test_an_agent_takes_its_steps(agent):
    row = protocols.train(Job(SMALL_DOOR_KEY, agent, 300), {SMALL_DOOR_KEY: 0.8})
    assert (row["solved"], row["steps"]) == (0, 300)


@pytest.mark.parametrize("protocol", ["evaluate", "transfer", "retain", "watch"])
def test_steps_on_other_tasks_are_counted(monkeypatch, protocol):
    monkeypatch.setattr(protocols, "USUAL_EVALUATION_EPISODES", 1)
    job = Job(grid("Empty-5x5"), "ppo", 300, protocol, stages((SMALL_DOOR_KEY, 300)))
    row = protocols.PROTOCOLS[protocol](job, defaultdict(lambda: 0.8))
    assert 0 < row["steps"] <= 300
    assert 0 < row["other_steps"] <= 300 + (protocol != "evaluate") * protocols.OVERSHOOT


def test_an_unsolved_held_out_problem_makes_its_controls_mean_a_lower_bound(store, monkeypatch):
    monkeypatch.setattr(invention, "PROBLEMS", 1)
    monkeypatch.setattr(invention, "MOST_EPISODES", 1)
    job = jobs_of("invention")[0]
    store.add("invention", job, protocols.invent(job._replace(budget=100), {}))
    table = report.tables("invention", store)
    assert all(f"| {control} | 1 | 0% |" in table for control in invention.CONTROLS)
    assert table.count("| >1.0 |") == len(invention.CONTROLS)


def test_a_blend_is_sound_only_if_it_is_crisp_and_unlike_both_parents():
    def look(shape, state, colour):
        return np.concatenate([np.eye(2)[value] for value in (shape, state, colour)])

    parents, none = np.array([look(0, 0, 0), look(1, 0, 1)]), np.zeros(0)
    space = ConceptualSpace({"features": parents, "affordances": none, "joins": none, "domains": np.array([2, 2, 2])})
    assert invention.is_plausible(space, look(0, 0, 1) + 0.2)
    assert not invention.is_plausible(space, parents.mean(axis=0))
    assert invention.is_new(space, look(0, 0, 1), parents)
    assert not invention.is_new(space, look(0, 1, 0), parents)


def test_a_threshold_is_reached_by_a_windows_mean_and_reported_against_the_first_agent(store, monkeypatch):
    monkeypatch.setitem(protocols.THRESHOLDS, CART_POLE, (5, 3))  # which any three episodes pass
    first, second = jobs_of("harm")[:2]
    figures = protocols.reach(second._replace(budget=2_000), {})
    assert figures["solved"]
    store.add("harm", first, figures | {"steps": 4 * figures["steps"], "solved": 0})
    store.add("harm", second, figures)
    assert f"| ppo | 1/1 | {figures['steps']:,} | <0.25 |" in report.tables("harm", store)
