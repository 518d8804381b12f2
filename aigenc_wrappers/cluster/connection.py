"""Joining a Ray cluster, or starting one that stays on this machine."""

import contextlib
import importlib
import logging
import os
import socket
import urllib.parse
from collections.abc import Iterator
from typing import Any
from unittest import mock

from aigenc_wrappers.errors import AigencError

_LOOPBACK_HOSTS = ("127.0.0.1", "localhost", "::1")
_CONNECT_SECONDS = 10


def require(module: str = "ray") -> Any:
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise AigencError(f'This needs Ray ({error}). In your clone, run: pip install ".[ray]"') from error


def connect(address: str | None = None) -> None:
    """Join the Ray cluster at `address` or `RAY_ADDRESS`, or else start one on loopback, which ends with this process.

    A connection that this process already has is kept.

    Args:
        address: The head's HOST:PORT, or "auto" for the cluster that `ray start` last joined on this machine.
    """
    ray = require()
    if ray.is_initialized():
        if address not in (None, "auto", "local") and _resolved(address) != _resolved(_present_address()):
            raise AigencError(
                f"This process is already on the Ray cluster at {_present_address()}, so it cannot join {address}. "
                "Leave the address out, or call ray.shutdown() first."
            )
        return
    address = address or os.environ.get("RAY_ADDRESS") or "local"
    if address == "local":
        # A count of TPUs keeps Ray from asking Google's metadata server about them.
        with on_loopback():
            ray.init(address, include_dashboard=False, resources={"TPU": 0}, logging_level=logging.ERROR)
    else:
        _join(address)


@contextlib.contextmanager
def on_loopback() -> Iterator[None]:
    """Ray nodes that start in here listen on loopback alone, and contact no other host.

    Ray has no public switch for either patch. Should a release move their targets, this raises and nothing starts.
    """
    private = require()._private
    settings = {private.ray_constants.ENABLE_RAY_CLUSTERS_ENV_VAR: "0", "RAY_USAGE_STATS_ENABLED": "0"}
    with (
        mock.patch.dict(os.environ, settings),
        # Otherwise it swaps even an explicit 127.0.0.1 for the address that routes to a public DNS server.
        mock.patch.object(private.ray_constants, "ENABLE_RAY_CLUSTER", False),
        # With the dashboard and usage reports off, this server still starts, and probes three clouds' metadata.
        mock.patch.object(private.services, "start_api_server", return_value=(None, None)),
    ):
        yield


def _join(address: str) -> None:
    host = None
    if address != "auto":
        host, port = _parts(address)
        try:  # Ray itself would retry for many minutes
            socket.create_connection((host, port), _CONNECT_SECONDS).close()
        except OSError as error:
            raise AigencError(
                f"No Ray cluster answers at {address} ({error}). Start one with `ray start --head`, "
                "or leave the address out to work on this machine."
            ) from error
    try:
        with on_loopback() if host in _LOOPBACK_HOSTS else contextlib.nullcontext():
            require().init(address, logging_level=logging.ERROR)
    except (ConnectionError, RuntimeError) as error:
        raise AigencError(
            f"Cannot join the Ray cluster at {address}: {error.__cause__ or error} "
            "Run this on one of its machines, which `ray start --address` has joined to it."
        ) from error


def _parts(address: str) -> tuple[str, int]:
    with contextlib.suppress(ValueError):
        url = urllib.parse.urlsplit(f"//{address}")
        if url.hostname and url.port and url.netloc == address:
            return url.hostname, url.port
    raise AigencError(f"A Ray address is the head's HOST:PORT, as `ray start --head` prints, or auto; not {address!r}.")


def _resolved(address: str) -> tuple[str, int]:
    host, port = _parts(address)
    with contextlib.suppress(OSError):
        host = socket.gethostbyname(host)
    return host, port


def _present_address() -> str:
    return str(require().get_runtime_context().gcs_address)
