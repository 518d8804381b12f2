"""Graphs and options as the fixed-size arrays that Stable-Baselines3 takes."""

from aigenc_wrappers.packing.layout import Layout, layout_of
from aigenc_wrappers.packing.packer import Packer

__all__ = ["Layout", "Packer", "layout_of"]
