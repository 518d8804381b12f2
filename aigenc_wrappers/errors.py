"""The errors that a user can put right. Each message names the cause and the fix."""


class AigencError(ValueError):
    """Bad input or a bad set-up. The command line prints these without a traceback."""


class RaisedOnArrival:
    """An error that is raised where it is unpickled.

    An exception in a `SubprocVecEnv` worker reaches the user as a bare EOFError. One sent in `info` keeps its message.
    """

    def __init__(self, message: str) -> None:
        self.message = message

    def __reduce__(self) -> tuple[object, ...]:
        return _raise, (self.message,)


def _raise(message: str) -> None:
    raise AigencError(message)
