import numpy as np
from numpy.typing import NDArray

_Floats = NDArray[np.float64]
_Ints = NDArray[np.int32]

def improve(
    starts: _Ints,
    columns: _Ints,
    entries: _Floats,
    rewards: _Floats,
    discount: float,
    values: _Floats,
    q: _Floats,
    best: _Floats,
    policy: NDArray[np.intp],
    n_threads: int,
) -> None:
    """One backup of `values`: fill (S, A) `q`, and each state's `best` value and its action."""

def evaluate(
    starts: _Ints,
    columns: _Ints,
    entries: _Floats,
    rewards: _Floats,
    discount: float,
    policy: NDArray[np.intp],
    values: _Floats,
    n_pairs: int,
    n_threads: int,
) -> bool:
    """Back up `values` in place under one policy, two sweeps at a time. False if memory ran out."""
