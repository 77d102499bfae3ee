"""Checked names and stochastic matrices."""

from collections.abc import Hashable, Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse

from .._checks import check_array, listing
from .._errors import InputError
from .._ragged import ragged_range
from .._types import Floats, Indices

MAX_ENTRIES = 50_000_000  # of a model's sparse matrix, and of any dense table
TOLERANCE = 1e-4  # files round their probabilities


class Names(tuple[Any, ...]):
    """Distinct names, which are the numbers from 0 unless others are given."""

    @classmethod
    def of(cls, what: str, names: Iterable[Hashable] | None, count: int) -> "Names":
        try:
            found = cls(range(count) if names is None else names)
            repeats = names is not None and len(set(found)) < count
        except TypeError:
            raise InputError(f"{what} must be a list of names; got {names!r:.60}.") from None
        if len(found) != count or repeats:
            raise InputError(f"{what} must be {count:,} distinct names; got {listing(found)}.")
        return found

    def find(self, what: str, name: Any) -> int:
        """The position of a name. A position stands for itself."""
        if "_positions" not in vars(self):
            self._positions = {name: position for position, name in enumerate(self)}
        if isinstance(name, Hashable) and name in self._positions:
            return self._positions[name]
        if isinstance(name, int | np.integer) and 0 <= name < len(self):
            return int(name)
        raise InputError(f"{what} must be one of {listing(self)}; got {name!r}.")


def stack(name: str, matrices: Any) -> tuple[sparse.csr_array, int]:
    """One matrix per action, one above the other, and their number."""
    sized = isinstance(matrices, Sequence) or np.ndim(matrices) == 3
    if not sized or not len(matrices):
        raise InputError(f"{name} must be a 3-D array, or a list with a matrix for each action.")
    parts = [
        sparse.csr_array(m if sparse.issparse(m) else check_array(name, m, ("states", "n")))
        for m in matrices
    ]
    shapes = {part.shape for part in parts}
    if len(shapes) > 1 or 0 in parts[0].shape:
        raise InputError(f"{name} must have one shape, not empty, for all actions; got {shapes}.")
    if (count := sum(part.nnz for part in parts)) > MAX_ENTRIES:
        raise InputError(f"{name} must have at most {MAX_ENTRIES:,} entries; got {count:,}.")
    matrix = sparse.csr_array(sparse.vstack(parts, "csr"), dtype=np.float64, copy=True)
    matrix.sum_duplicates()
    matrix.eliminate_zeros()
    matrix.indices, matrix.indptr = matrix.indices.astype(np.int32), matrix.indptr.astype(np.int32)
    return matrix, len(parts)


def normalize(name: str, matrix: sparse.csr_array, actions: Names, states: Names) -> None:
    """Make each row sum to 1, if it nearly does."""
    if not (matrix.data >= 0).all():
        raise InputError(f"{name} must be probabilities; got {matrix.data.min()}.")
    sums = matrix.sum(axis=1)
    if (bad := ~(abs(sums - 1) <= TOLERANCE)).any():
        action, state = divmod(int(bad.argmax()), len(states))
        raise InputError(
            f"{name} must sum to 1 for action {actions[action]!r} and state {states[state]!r}; "
            f"got {sums[bad.argmax()]:.6g}."
        )
    matrix.data /= np.where(abs(sums - 1) > 1e-12, sums, 1).repeat(np.diff(matrix.indptr))


def check_belief(name: str, belief: ArrayLike, n_states: int) -> Floats:
    values = check_array(name, belief, (n_states,))
    if values.min() < 0 or abs((total := values.sum()) - 1) > TOLERANCE:
        raise InputError(
            f"{name} must be probabilities that sum to 1; got a sum of {values.sum()}."
        )
    return values / (total if abs(total - 1) > 1e-12 else 1)


def parts(matrix: sparse.csr_array) -> tuple[Any, Any, Floats]:
    """A matrix as the kernels take it."""
    return matrix.indptr, matrix.indices, matrix.data


def row_numbers(matrix: sparse.csr_array) -> Indices:
    return np.arange(matrix.shape[0]).repeat(np.diff(matrix.indptr))


def entries_of(matrix: sparse.csr_array, rows: NDArray[Any]) -> tuple[Indices, Indices]:
    """The positions of the entries of some rows, and for each, which of `rows` it is in."""
    counts = np.diff(matrix.indptr)[rows].astype(np.intp)
    owners = np.arange(len(rows)).repeat(counts)
    return ragged_range(matrix.indptr[rows], counts), owners
