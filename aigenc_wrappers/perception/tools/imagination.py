"""Where the ball would go with one more tool: free flight by the laws, and each meeting by the encoder's decoder."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from aigenc_wrappers.perception.tools.laws import Laws, Reals
from aigenc_wrappers.perception.tools.view import FRAME_WIDTH, Frames, Points, View, closest, points, reach_of

if TYPE_CHECKING:
    from aigenc_wrappers.perception.tools.encoder import ActionEncoder

Numbers = NDArray[np.intp]
_MEETINGS = 3
_SHORTLIST, _DRAWS = 16, 16
_IN_THE_WAY = 0.8  # of the reach; further out, a tool at most grazes the ball


class Prospect(NamedTuple):
    """A tool at a place, and what is expected of it."""

    tool: int
    place: int
    centre: complex
    effect: Frames
    """The change in the ball's frame while it meets the tool."""
    promise: float
    """The chance of the better reward."""
    reward: float


class Imagination:
    """For one episode's tools."""

    def __init__(self, laws: Laws, encoder: ActionEncoder, clips: Frames, horizon: int) -> None:
        self.codes = encoder.encode(clips)
        self._laws, self._encoder, self._reach = laws, encoder, reach_of(clips)
        self._forecaster, self._places = laws.forecaster(horizon), points(laws.places).astype(np.complex64)

    def prospects(self, view: View, placed: list[tuple[int, complex]]) -> list[Prospect]:
        """The best, in order. Every placement gets the central guess, and a shortlist is then drawn many times."""
        laws, ball = self._laws, view.flight[-1]
        old_tools, old_centres = np.array([t for t, _ in placed], int), np.array([c for _, c in placed], np.complex64)

        def follow(tools: Numbers, places: Numbers, rng: np.random.Generator | None) -> tuple[Reals, Frames]:
            all_tools = np.column_stack([np.tile(old_tools, (len(tools), 1)), tools])
            centres = np.column_stack([np.tile(old_centres, (len(tools), 1)), self._places[places]])
            paths, effects = self._follow(ball, all_tools, centres, rng)
            return laws.arrival(closest(paths, view.goal)), effects

        course = self._follow(ball, old_tools[None], old_centres[None], None)[0][0]
        gaps = abs(self._places[:, None] - course).min(axis=1)
        if np.isnan(gaps).all():
            return []
        # The clips show nothing of a ball that starts within reach, or of tools that touch.
        is_clear = abs(self._places[:, None] - np.append(old_centres, points(ball))).min(axis=1) > self._reach
        useful = np.flatnonzero(is_clear & (gaps < _IN_THE_WAY * self._reach))
        # The first is out of the way, which leaves the ball on its course.
        tools = np.append(0, np.repeat(np.arange(len(self.codes)), len(useful)))
        places = np.append(np.nanargmax(gaps), np.tile(useful, len(self.codes)))
        arrival, effects = follow(tools, places, None)
        ranked = 1 + np.argsort(-arrival[1:] if laws.goal_is_good else arrival[1:], kind="stable")
        chosen = np.append(0, ranked[: _SHORTLIST - 1])
        draws = np.repeat(chosen, _DRAWS)  # with a fixed seed, so that the same view gives the same graph
        arrival = follow(tools[draws], places[draws], np.random.default_rng(0))[0].reshape(-1, _DRAWS).mean(axis=1)
        promises = arrival if laws.goal_is_good else 1 - arrival
        found = [
            Prospect(int(tools[i]), int(places[i]), complex(self._places[places[i]]), effects[i], promise, reward)
            for i, promise, reward in zip(chosen, promises.tolist(), laws.reward(arrival).tolist(), strict=True)
        ]
        return sorted(found, key=lambda prospect: -prospect.promise)

    def _follow(
        self, ball: Frames, tools: Numbers, centres: Points, rng: np.random.Generator | None
    ) -> tuple[Points, Frames]:
        """For each row of tools: the ball's path, padded by pauses, and the effect of the row's last tool."""
        frames, effects = np.tile(ball, (len(tools), 1)), np.zeros((len(tools), FRAME_WIDTH), np.float32)
        legs, rows, left = [points(frames)[:, None]], np.arange(len(tools)), np.full(len(tools), -1)

        def extend(rows: Numbers, path: Points, ends: Numbers) -> None:
            leg = np.repeat(legs[-1][:, -1:], ends.max() + 1, axis=1)
            leg[rows] = np.take_along_axis(path, np.minimum(np.arange(ends.max() + 1), ends[:, None]), axis=1)
            legs.append(leg)

        for meeting in range(_MEETINGS + 1):
            flight = np.tensordot(frames, self._forecaster[:-1], 1) + self._forecaster[-1]
            ends = self._ends(points(flight))
            flight = flight[:, : ends.max() + 1]
            path = points(flight)
            when, which = self._entries(path, centres[rows], left)
            meets = when < ends
            extend(rows, path, np.minimum(when, ends))
            if meeting == _MEETINGS or not meets.any():
                break
            rows, which, centre = rows[meets], which[meets], centres[rows[meets], which[meets]]
            offset = np.column_stack([centre.real, centre.imag, np.zeros((len(rows), 2), np.float32)])
            starts = self._at_the_edge(flight[meets, when[meets]] - offset, flight[meets, when[meets] + 1] - offset)
            clips = self._encoder.imagine(self.codes[tools[rows, which]], starts, rng)
            path, is_out = points(clips) + centre[:, None], abs(points(clips[:, 1:])) > self._reach
            exits, ends = 1 + _first(is_out), self._ends(path)
            extend(rows, path, np.minimum(exits, ends))
            frames = clips[np.arange(len(rows)), np.minimum(exits, ends)]
            is_newest = which == tools.shape[1] - 1
            effects[rows[is_newest]] = (frames - starts)[is_newest]
            goes_on = exits <= ends  # of a ball that lingers past the clip's end, no more can be said
            rows, left, frames = rows[goes_on], which[goes_on], (frames + offset)[goes_on]
            if not len(rows):
                break
        return np.concatenate(legs, axis=1), effects

    def _ends(self, path: Points) -> Numbers:
        """Each path's last frame: the first after its start that is out of bounds."""
        return 1 + _first(~self._laws.contains(path[:, 1:-1]))

    def _entries(self, path: Points, centres: Points, left: Numbers) -> tuple[Numbers, ...]:
        """The frame after which each path comes within reach of a tool, and that tool's column."""
        if not centres.size:
            return np.full(len(path), path.shape[1]), left
        distances = abs(path[:, None] - centres[..., None])
        enters = (distances[..., 1:] < self._reach) & (distances[..., :-1] >= self._reach)
        # Reaches may overlap, so a ball can leave one tool already closing on another.
        closing = (distances[..., 1] < distances[..., 0]) & (distances[..., 0] < self._reach)
        enters[..., 0] |= closing & (np.arange(centres.shape[1]) != left[:, None])
        firsts = _first(enters)
        return firsts.min(axis=1), firsts.argmin(axis=1)

    def _at_the_edge(self, before: Frames, after: Frames) -> Frames:
        """The frame, on the line through these two, at which the ball comes within reach of the origin."""
        start, stride = points(before), points(after - before)
        along, length = -(start * stride.conj()).real, np.maximum(abs(stride) ** 2, 1e-20)
        share = (along - np.sqrt(np.maximum(along**2 - length * (abs(start) ** 2 - self._reach**2), 0))) / length
        return before + share[:, None] * (after - before)


def _first(flags: NDArray[np.bool_]) -> Numbers:
    """The first True along the last axis, or that axis's length."""
    return np.concatenate([flags, np.ones((*flags.shape[:-1], 1), bool)], axis=-1).argmax(axis=-1)
