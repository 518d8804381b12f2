"""What goes wrong with a player."""


class PlayerError(OSError):
    """The player or its client is missing, or the player has died or hung. The message names the fix."""
