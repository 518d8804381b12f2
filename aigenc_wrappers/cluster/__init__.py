"""Work on other machines, through Ray. Nothing here imports torch, and Ray is imported only on first use."""

from aigenc_wrappers.cluster.connection import connect
from aigenc_wrappers.cluster.trials import Failure, spread

__all__ = ["Failure", "connect", "spread"]
