"""What an Animal-AI agent with rays observes."""

import numpy as np
from gymnasium import spaces

TAGS = (
    "arena",
    "Immovable",
    "Movable",
    "goodGoal",
    "goodGoalMulti",
    "badGoal",
    "GoalSpawner",
    "DeathZone",
    "HotZone",
    "Ramp",
    "PillarButton",
    "SignPoster",
    "DecoyGoal",
    "DecoyGoalBounce",
    "HollowObj",
    "badGoalMulti",
    "DataZone",
    "agent",
)
"""In the order of a ray's one-hot columns."""

RAY_LENGTH = 200.0
FULL_HEALTH = 100.0


def observation_space(rays_per_side: int, n_tags: int = len(TAGS)) -> spaces.Dict:
    """A row of `rays` is a one-hot tag, a flag for a miss, and the fraction of `RAY_LENGTH` at which the ray hit."""
    return spaces.Dict(
        {
            "rays": spaces.Box(0, 1, (2 * rays_per_side + 1, n_tags + 2), np.float32),
            "health": spaces.Box(0, FULL_HEALTH, (1,), np.float32),
            "velocity": spaces.Box(-np.inf, np.inf, (3,), np.float32),
            "position": spaces.Box(-np.inf, np.inf, (3,), np.float32),
        }
    )
