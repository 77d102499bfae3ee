"""Threads, clusters, progress and checkpoints."""

from ._checkpoint import Checkpoint as Checkpoint, Stored as Stored, holding as holding
from ._execution import Execution as Execution
from ._progress import Progress as Progress
from ._threads import interruptible as interruptible, serial_blas as serial_blas
