"""Perception of MiniGrid's observation format, with motion, terrain and affordances learned from experience."""
