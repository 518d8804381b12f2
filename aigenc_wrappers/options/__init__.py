"""Option providers say what can be done with the things in a graph, and do it."""

from aigenc_wrappers.options.base import OptionProvider
from aigenc_wrappers.options.continuous.provider import ContinuousOptions
from aigenc_wrappers.options.grid.provider import GridOptions
from aigenc_wrappers.options.skills.provider import SkillOptions
from aigenc_wrappers.options.skills.skills import Skills
from aigenc_wrappers.options.tools import ToolOptions
from aigenc_wrappers.options.workbench import Item, Workbench

__all__ = [
    "ContinuousOptions",
    "GridOptions",
    "Item",
    "OptionProvider",
    "SkillOptions",
    "Skills",
    "ToolOptions",
    "Workbench",
]
