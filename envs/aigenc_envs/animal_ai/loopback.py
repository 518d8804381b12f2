"""The Python end of ML-Agents' gRPC link, on loopback only.

It replaces the client's `RpcCommunicator`, which listens on every interface at a port that workers must agree on, can
wait for ever in the handshake, and keeps the interpreter from exiting while a player is connected.
"""

import queue
import threading
import time
from collections.abc import Callable
from concurrent.futures import Executor, Future
from typing import Any

import grpc
from mlagents_envs.communicator_objects.unity_message_pb2 import UnityMessageProto
from mlagents_envs.communicator_objects.unity_to_external_pb2_grpc import add_UnityToExternalProtoServicer_to_server

_GO_ON, _QUIT = 200, 400
_POLL_SECONDS = 0.05


class Loopback:
    """The player calls `Exchange` with what it sees, and the call returns with what to do next."""

    def __init__(self, timeout: float) -> None:
        self._timeout = timeout
        self._heard: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self._replies: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self._server = grpc.server(_DaemonThreads(), options=[("grpc.so_reuseport", 0)])
        add_UnityToExternalProtoServicer_to_server(self, self._server)
        self.port: int = self._server.add_insecure_port("127.0.0.1:0")
        self._server.start()

    def Exchange(self, request: Any, context: Any) -> Any:
        self._heard.put(request)
        return self._replies.get()

    def initialize(self, inputs: Any, check_alive: Callable[[], None]) -> Any:
        greeting = self._listen(check_alive)
        self.exchange(inputs, check_alive)
        return greeting

    def exchange(self, inputs: Any, check_alive: Callable[[], None]) -> Any:
        self._replies.put(UnityMessageProto(header={"status": _GO_ON}, unity_input=inputs))
        return self._listen(check_alive)

    def dismiss(self) -> None:
        """Tell the player to quit."""
        self._replies.put(UnityMessageProto(header={"status": _QUIT}))

    def close(self) -> None:
        self.dismiss()  # frees a call that is still waiting
        self._server.stop(grace=None)

    def _listen(self, check_alive: Callable[[], None]) -> Any:
        deadline = time.monotonic() + self._timeout
        while time.monotonic() < deadline:
            try:
                message = self._heard.get(timeout=_POLL_SECONDS)
            except queue.Empty:
                check_alive()
                continue
            if message.header.status != _GO_ON:
                raise ConnectionAbortedError("It has quit.")
            return message.unity_output
        raise TimeoutError(f"It gave no answer in {self._timeout:g} seconds. If it is only slow, raise `timeout`.")


class _DaemonThreads(Executor):
    """Python joins a `ThreadPoolExecutor` before it runs exit handlers, and one of these calls is always waiting."""

    def submit(self, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        future: Future[Any] = Future()
        threading.Thread(target=lambda: future.set_result(function(*args, **kwargs)), daemon=True).start()
        return future
