"""Telling this process from every other. A pid cannot: pids repeat across machines and containers."""

import os
import uuid


def this_process() -> str:
    return _name


def _rename() -> None:
    global _name
    _name = uuid.uuid4().hex


_name = uuid.uuid4().hex
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_rename)
