"""The errors that a user can put right. Each message names the cause and the fix."""


class AigencError(ValueError):
    """Bad input or a bad set-up. The command line prints these without a traceback."""
