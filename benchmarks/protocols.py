"""How a job is run. Each protocol is a function of (a job, the tasks' return bars) that returns a row's figures."""

import importlib
import json
import time
from collections import Counter
from functools import partial

import gymnasium as gym
import invention
from agents import AGENTS
from measure import N_ENVS, Ledger, Meter, UntilFinished
from store import parse_stages
from suites import EVALUATION_EPISODES, THRESHOLDS, USUAL_EVALUATION_EPISODES

from aigenc_envs import SealedMiniGrid
from aigenc_wrappers import Memory, sb3
from aigenc_wrappers.concepts import MAX_OPTION_STEPS

OVERSHOOT = N_ENVS * MAX_OPTION_STEPS  # the most primitive steps between two chances to stop


def _metered(task, ledger, **settings):
    return lambda: Meter(gym.make(task, **settings), ledger)


def _learn(model, ledger, horizon=10**9):
    model.learn(horizon, callback=UntilFinished(ledger))
    figures = ledger.summary()
    if model.env is not None:
        model.env.close()
    return figures


def _solve(job, task, budget, bars, **agent_kwargs):
    """A new model, trained until the task is solved or the budget is spent."""
    ledger = Ledger(budget, bars[task])
    model = AGENTS[job.agent](_metered(task, ledger), job.seed, **agent_kwargs)
    return model, ledger, _learn(model, ledger)


def _solve_others(job, bars, memory):
    return sum(_solve(job, task, cap, bars, memory=memory)[1].steps for task, cap in parse_stages(job.others))


def _solve_after_others(job, bars):
    memory = Memory()
    other_steps = _solve_others(job, bars, memory)
    model, _, figures = _solve(job, job.task, job.budget, bars, memory=memory)
    return model, figures | {"other_steps": other_steps}


def _score(model, task):
    episodes = EVALUATION_EPISODES.get(task, USUAL_EVALUATION_EPISODES)
    return {"evaluation_episodes": episodes, "evaluated": round(sb3.evaluate(model, task, episodes).success_rate, 4)}


def train(job, bars):
    return _solve(job, job.task, job.budget, bars)[2]


def reach(job, bars):
    """Trains until the mean return reaches the task's threshold. Learning-rate schedules end at the cap."""
    threshold, window = THRESHOLDS[job.task]
    ledger = Ledger(job.budget, threshold or gym.spec(job.task).reward_threshold, window=window, successes=0)
    if job.task.startswith("popgym"):
        importlib.import_module("popgym")
    figures = _learn(AGENTS[job.agent](_metered(job.task, ledger), job.seed), ledger, job.budget)
    return figures | {"details": json.dumps({"processor": round(time.process_time() - ledger.processor_start, 2)})}


def transfer(job, bars):
    """A fresh policy, on the memory that the other tasks left."""
    return _solve_after_others(job, bars)[1]


def retain(job, bars):
    """The task's policy is scored before and after the other tasks have written in its memory."""
    model, _, figures = _solve(job, job.task, job.budget, bars)
    figures |= _score(model, job.task)
    other_steps = _solve_others(job, bars, sb3.memory_of(model))
    return figures | {"other_steps": other_steps, "reevaluated": _score(model, job.task)["evaluated"]}


def evaluate(job, bars):
    """One model goes through the other tasks and then the task, never past their steps, and is scored."""
    model, steps = None, []
    for stage, (task, budget) in enumerate([*parse_stages(job.others), (job.task, job.budget)]):
        ledger = Ledger(budget - OVERSHOOT, bars[task], stops_when_solved=False)
        if model is None:
            model = AGENTS[job.agent](_metered(task, ledger), job.seed)
        else:
            seed = job.seed + stage * N_ENVS
            sb3.set_env(model, sb3.make_vec_env(_metered(task, ledger), N_ENVS, sb3.memory_of(model), seed))
        figures = _learn(model, ledger)
        steps.append(ledger.steps)
    return figures | {"steps": steps[-1], "other_steps": sum(steps[:-1])} | _score(model, job.task)


def watch(job, bars):
    """As `transfer`, with what blending did and cost."""
    model, figures = _solve_after_others(job, bars)
    agents = model.env.get_attr("agent")
    counts = sum((agent.counters for agent in agents), Counter())
    details = {
        "impasse": counts["decisions_at_an_impasse"] / counts["recalls"],
        "tried": counts["blends_tried"],
        "kept": counts["blends_kept"],
        "time": sum(agent.seconds.get("BlendConcepts", 0) for agent in agents) / figures["seconds"],
    }
    return figures | {"details": json.dumps(details)}


def invent(job, bars):
    """Trains under the seed's rules, and then meets the held-out problems."""
    ledger = Ledger(job.budget, stops_when_solved=False)
    model = AGENTS[job.agent](_metered(job.task, ledger, rule_seed=job.seed), job.seed)
    figures = _learn(model, ledger)
    if job.agent == "sealed":
        controls, disguise = ["blending"], partial(SealedMiniGrid, code_seed=job.seed)
    else:
        controls, disguise = invention.CONTROLS, gym.Wrapper
    return figures | {"details": json.dumps(invention.held_out(model, job.task, job.seed, controls, disguise))}


PROTOCOLS = {protocol.__name__: protocol for protocol in (train, reach, transfer, retain, evaluate, watch, invent)}
