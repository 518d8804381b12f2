"""Options on the grid perceiver's map."""
