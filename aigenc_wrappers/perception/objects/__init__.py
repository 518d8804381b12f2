"""A user's own objects: read from a table or a function, tracked, and learned about."""
