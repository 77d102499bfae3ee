"""A mixture of Dirichlet-multinomial Markov chains over the observers' moves between AOIs."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import gammaln

from .. import _ext
from .._checks import as_text
from .._errors import InputError
from .._execution import interruptible
from .._types import Floats, Indices
from ..aoi import AOISet
from ..data import GazeData

# Each row of a cluster's transition matrix starts from this many of everyone's transitions.
_PRIOR_WEIGHT = 5.0


class Strategies:
    """Counts have a column for each move, and then one for each row of a matrix of moves."""

    def __init__(self, data: GazeData, aois: AOISet, apart: list[str]) -> None:
        scanpaths, rows, targets = _moves(data, aois, apart)
        _, rows = np.unique(rows, return_inverse=True)
        _, first, moves = np.unique(
            rows * (targets.max() + 1) + targets, return_index=True, return_inverse=True
        )
        columns, self._n_moves = np.append(moves, len(first) + rows), len(first)
        self._counts = sparse.csr_array(
            (np.ones(len(columns), np.intp), (np.tile(scanpaths, 2), columns))
        )
        self._subjects = data.codes("subject")
        shares = np.bincount(moves) / np.bincount(rows)[rows[first]]
        self.prior = _PRIOR_WEIGHT * np.append(shares, np.ones(rows.max() + 1))
        self.signs = np.where(np.arange(len(self.prior)) < self._n_moves, 1.0, -1.0)

    def counts(self, observers: Indices, chosen: NDArray[np.bool_] | bool = True) -> Any:
        """Sparse, with a row for each of the sorted `observers`, from the chosen scanpaths."""
        kept = np.flatnonzero(np.isin(self._subjects, observers) & chosen)
        entries = np.ones(len(kept), np.intp), (observers.searchsorted(self._subjects[kept]), kept)
        owners = sparse.csr_array(entries, (len(observers), len(self._subjects)))
        return (owners @ self._counts).sorted_indices()

    def cluster(
        self, counts: Any, n_clusters: int, n_starts: int, rng: np.random.Generator
    ) -> Indices:
        """The likeliest of the divisions that climbing reaches from random starts."""
        starts, ends = counts.indptr[:-1], counts.indptr[1:]
        moves_before = np.append(0, (counts.indices < self._n_moves).cumsum())
        middles = starts + moves_before[ends] - moves_before[starts]
        arrays = np.column_stack([starts, middles, ends]), counts.indices, counts.data
        bounds, columns, numbers = [array.astype(np.intp) for array in arrays]

        def climb(labels: Indices) -> tuple[float, Indices]:
            totals = np.tile(self.prior, (n_clusters, 1))
            sizes = np.bincount(labels)
            return _ext.strategies.climb(bounds, columns, numbers, labels, sizes, totals), labels

        divisions = (rng.permutation(len(starts)) % n_clusters for _ in range(n_starts))
        return max(map(climb, interruptible(divisions)), key=lambda reached: reached[0])[1]

    def likelihoods(self, counts: Any, labels: Indices) -> Floats:
        """Per fixation, of each observer under each cluster, having left their own."""
        totals, values = self.prior + (counts.T @ np.eye(labels.max() + 1)[labels]).T, []
        for observer, cluster in enumerate(labels):
            own = slice(*counts.indptr[observer : observer + 2])
            columns, numbers = counts.indices[own], counts.data[own]
            others = totals[:, columns]
            others[cluster] -= numbers
            nats = (gammaln(others + numbers) - gammaln(others)) @ self.signs[columns]
            values.append(nats / (numbers.sum() / 2))
        return np.array(values)


def _moves(data: GazeData, aois: AOISet, apart: list[str]) -> tuple[Indices, Indices, Indices]:
    """Each fixation's scanpath, the row of a matrix that leads to it, and its AOI; listed twice.

    The second time, the row is the AOIs' shares. Transitions alone would miss groups that keep to
    different places, since one matrix serves both.
    """
    parts, n_rows = [], 0
    for key, scanpaths in data.groups("stimulus", *aois.by, *apart):
        if (name := tuple(map(as_text, key[: 1 + len(aois.by)]))) not in aois:
            raise InputError(f"aois must cover all of the data; they lack {name}.")
        sequences, model = data.take(scanpaths).sequences(), aois[name]
        states = model.hmm_.predict(sequences.points, sequences.lengths)
        sources = np.where(sequences.follows(), np.roll(states, 1), model.n_aois_)
        owners = scanpaths[sequences.scanpath.repeat(sequences.lengths)]
        parts.append([owners, n_rows + sources, states])
        parts.append([owners, np.full(len(states), n_rows + model.n_aois_ + 1), states])
        n_rows += model.n_aois_ + 2
    scanpath, rows, targets = np.concatenate(parts, axis=1)
    return scanpath, rows, targets
