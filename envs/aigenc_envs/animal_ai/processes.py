"""Making sure that a player, and whatever it started, ends with us."""

import contextlib
import os
import signal
import subprocess
import sys


class ProcessTree:
    """A process that leads a session of its own, as the client's players do, with its descendants."""

    def __init__(self, leader: subprocess.Popen[bytes]) -> None:
        self._leader = leader
        self._watchdog = None
        if sys.platform != "win32":
            # No exit handler runs in a killed process, and a kill is how vector envs' workers often end.
            # This shell reads from a pipe that closes when we die, however we die.
            command = ["/bin/sh", "-c", f"read _; kill -s KILL -- -{leader.pid}"]
            self._watchdog = subprocess.Popen(
                command, stdin=subprocess.PIPE, stderr=subprocess.DEVNULL, start_new_session=True
            )

    def end(self, grace: float) -> None:
        """Give the leader `grace` seconds to exit by itself, then kill all that is left."""
        try:
            with contextlib.suppress(subprocess.TimeoutExpired):
                self._leader.wait(grace)
        finally:
            self._kill()

    def _kill(self) -> None:
        if sys.platform != "win32":
            with contextlib.suppress(ProcessLookupError, PermissionError):  # macOS raises the latter for zombies
                os.killpg(self._leader.pid, signal.SIGKILL)
        elif self._leader.poll() is None:
            subprocess.run(["taskkill", "/T", "/F", "/PID", str(self._leader.pid)], capture_output=True, check=False)
        self._leader.wait()
        if self._watchdog is not None:
            with self._watchdog:
                self._watchdog.kill()
