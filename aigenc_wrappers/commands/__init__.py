"""What the command line's commands do. `cli` imports these only when one runs, because they load torch."""

import contextlib

# Atari's ids are registered by an import, which a user of the command line has nowhere to write.
with contextlib.suppress(ImportError):
    import ale_py  # noqa: F401
