"""Our environments."""
