"""The rules of one episode, and the making of tasks that can be solved."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from aigenc_envs.tool_physics.tools import REACH, Tool
from aigenc_envs.tool_physics.world import Frame, World

GRID, TURNS = 12, 3
GOAL_RADIUS, EDGE = 0.1, 1.0
TURN_FRAMES, MOST_FRAMES = 16, 60
PLACES = np.add.outer(np.linspace(-0.85, 0.85, GRID), 1j * np.linspace(-0.85, 0.85, GRID))
"""By column and row, from the bottom left."""
_OFF_COURSE, _CLEAR_OF_TOOLS, _INSIDE = 0.35, 0.4, 0.9  # how far a goal is from the free fall, and so on
_ROOM = REACH + 0.1  # between a solution's tool and the ball, or its other tool
_OFFERS, _ATTEMPTS = 12, 16  # a small offer may hold only weak tools

Move = tuple[int, int, int]
"""A tool's number in the offer, a column and a row."""


class Task(NamedTuple):
    offer: Sequence[Tool]
    start: Frame
    goal: complex | None = None
    solution: tuple[Move, ...] = ()
    """One way to win. Turns that are left after it can be spent on any place out of the ball's way."""


class Play:
    def __init__(self, task: Task) -> None:
        self.task, self.world, self.frames, self.won = task, World(task.start), [task.start], False

    @property
    def is_over(self) -> bool:
        x, y, *_ = self.frames[-1]
        return self.won or max(abs(x), abs(y)) > EDGE or len(self.frames) > MOST_FRAMES

    def turn(self, move: Move) -> None:
        """Place a tool, and run until the ball comes clear of a tool or has had its time in the open."""
        self.world.place(self.task.offer[move[0]], complex(PLACES[move[1:]]))
        if len(self.world.placed) == TURNS:
            self.finish()
        pause_at = len(self.frames) + TURN_FRAMES
        while not self.is_over:
            was_near = self.world.is_near_a_tool
            self._advance()
            if (was_near or len(self.frames) >= pause_at) and not self.world.is_near_a_tool:
                break

    def finish(self) -> None:
        while not self.is_over:
            self._advance()

    def _advance(self) -> None:
        before = self.world.position
        self.frames.append(self.world.advance())
        if self.task.goal is not None:  # along the whole stride, which may be longer than the goal is wide
            stride, to_goal = self.world.position - before, self.task.goal - before
            share = min(max((to_goal / stride).real, 0), 1) if stride else 0
            self.won = abs(to_goal - share * stride) < GOAL_RADIUS


def make_task(tools: Sequence[Tool], offered: int, rng: np.random.Generator) -> Task:
    for _ in range(_OFFERS):
        offer = [tools[number] for number in rng.choice(len(tools), offered, replace=False)]
        for _ in range(_ATTEMPTS):
            if (task := _attempt(offer, rng)) is not None:
                return task
    raise ValueError(f"None of the tools {offer} turns a falling ball aside. Give tools that do.")


def _attempt(offer: Sequence[Tool], rng: np.random.Generator) -> Task | None:
    """Put one or two of the tools in the ball's way at random, and the goal where that sends it."""
    task = Task(offer, (rng.uniform(-0.55, 0.55), rng.uniform(0.8, 0.95), rng.uniform(-0.35, 0.35), 0.0))
    free_fall = course = _course(task, ())
    moves: list[Move] = []
    taken: list[complex] = []
    for _ in range(rng.integers(1, 3)):
        free = np.argwhere((_gaps(PLACES, course) < REACH / 2) & (_gaps(PLACES, [course[0], *taken]) > _ROOM))
        if len(free):
            column, row = map(int, free[rng.choice(len(free))])
            moves.append((int(rng.integers(len(offer))), column, row))
            taken.append(PLACES[column, row])
            course = _course(task, moves)
    if not moves:
        return None
    inside = np.maximum(abs(course.real), abs(course.imag)) < _INSIDE
    goals = course[inside & (_gaps(course, free_fall) > _OFF_COURSE) & (_gaps(course, taken) > _CLEAR_OF_TOOLS)]
    return task._replace(goal=complex(rng.choice(goals)), solution=tuple(moves)) if len(goals) else None


def _course(task: Task, moves: Sequence[Move]) -> np.ndarray:
    """Where the ball goes from the pause after these moves, if nothing more is placed."""
    play = Play(task)
    for move in moves:
        play.turn(move)
    pause = len(play.frames) - 1
    play.finish()
    return np.array([complex(x, y) for x, y, *_ in play.frames[pause:]])


def _gaps(points: np.ndarray, others: Sequence[complex] | np.ndarray) -> np.ndarray:
    """Each point's distance to the nearest of the others."""
    return abs(np.subtract.outer(points, others)).min(axis=-1)
