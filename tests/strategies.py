"""Random nested Gymnasium spaces, and an env that samples from them."""

import gymnasium as gym
import numpy as np
from gymnasium import spaces
from hypothesis import strategies as st

_shapes = st.lists(st.integers(1, 3), max_size=3).map(tuple)
_real_bounds = st.sampled_from([(-1, 1), (0, np.inf), (-np.inf, 5), (-np.inf, np.inf), (1000, 1001)])
_reals = st.builds(
    lambda bounds, shape, dtype: spaces.Box(*bounds, shape, dtype),
    _real_bounds,
    _shapes,
    st.sampled_from([np.float16, np.float32, np.float64]),
)
_wholes = st.builds(
    lambda kind, shape: spaces.Box(*kind[:2], shape, kind[2]),
    st.sampled_from([(0, 255, np.uint8), (-3, 3, np.int8), (-70_000, 70_000, np.int64), (0, 1, np.bool_)]),
    _shapes,
)
_sizes = st.sampled_from([[2], [3, 1, 4], [[2, 3], [4, 5]]])
_choices = st.one_of(
    st.builds(lambda n, start: spaces.Discrete(n, start=start), st.sampled_from([1, 2, 7, 100]), st.integers(-3, 3)),
    st.builds(
        lambda sizes, start: spaces.MultiDiscrete(sizes, start=np.full_like(sizes, start)), _sizes, st.integers(-1, 1)
    ),
    st.sampled_from([3, (2, 2)]).map(spaces.MultiBinary),
    st.builds(lambda n: spaces.Text(n, min_length=0, charset="ab é"), st.integers(1, 5)),
)
_large = st.sampled_from([10**12, 2000]).map(lambda n: spaces.Discrete(n, start=-5)) | st.sampled_from([40]).map(
    spaces.Text
)


def _nested(parts):
    several = st.lists(parts, min_size=1, max_size=3)
    return st.one_of(
        several.map(lambda items: spaces.Dict({f"key.{i}": item for i, item in enumerate(items)})),
        several.map(spaces.Tuple),
        several.map(spaces.OneOf),
    )


_fixed = _reals | _wholes | _choices
_graphs = st.builds(spaces.Graph, _fixed, st.none() | _fixed)
_stacked = st.builds(spaces.Sequence, _reals | _choices, stack=st.just(True))
action_spaces = st.recursive(_fixed, _nested, max_leaves=4)
observation_spaces = st.recursive(
    _fixed | _large | _graphs | _stacked, lambda parts: _nested(parts) | parts.map(spaces.Sequence), max_leaves=5
)


class Sampler(gym.Env):
    """Sends samples of its space, or the given observations in turn, and keeps the actions that it is sent."""

    def __init__(self, observation_space, action_space=None, observations=(), length=5):
        self.observation_space, self.action_space = observation_space, action_space or spaces.Discrete(2)
        self.observations, self.length, self.actions = observations, length, []

    def _observe(self):
        return self.observations[self.time] if self.observations else self.observation_space.sample()

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.observation_space.seed(int(self.np_random.integers(1 << 30)))
        self.time = 0
        return self._observe(), {}

    def step(self, action):
        self.actions.append(action)
        self.time += 1
        return self._observe(), float(self.np_random.normal()), self.time == self.length, False, {}
