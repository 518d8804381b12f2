"""Animal-AI itself, through its own Python client and the user's Unity player."""

from aigenc_envs.animal_ai.env import AnimalAI
from aigenc_envs.animal_ai.errors import PlayerError

__all__ = ["AnimalAI", "PlayerError"]
