"""Tools that are known by watching them act: the action encoder, and what is imagined with it."""
