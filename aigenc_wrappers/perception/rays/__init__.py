"""Worlds seen through a fan of tagged rays. A place is a complex number: forward is real, and right is imaginary."""
