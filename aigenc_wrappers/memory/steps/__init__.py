"""Recall for primitive actions, by the scene: of similar scenes always, and of exact ones where they recur."""

from aigenc_wrappers.memory.steps.foresight import Foresight
from aigenc_wrappers.memory.steps.scenes import SceneStore
from aigenc_wrappers.memory.steps.table import Table

__all__ = ["Foresight", "SceneStore", "Table"]
