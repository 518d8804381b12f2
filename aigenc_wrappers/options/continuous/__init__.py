"""Options in continuous space: routes on the ray perceiver's chart, followed with its motion model."""
