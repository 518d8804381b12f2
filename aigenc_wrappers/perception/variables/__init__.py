"""Worlds whose state is a set of discrete variables, and a factored model of them."""
