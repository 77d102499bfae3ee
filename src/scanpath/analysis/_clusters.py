"""Groups of observers with a common viewing strategy."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import gammaln
from sklearn.metrics import adjusted_rand_score

from .._checks import RandomState, check_int, check_random_state, fixed_seed
from .._errors import InputError
from .._progress import Progress
from ..aoi import AOISet, discover_aois
from ..data import GazeData, check_data
from ..data._labels import as_text
from ._design import DesignError
from ._fixations import Floats, Indices

# Each row of a cluster's transition matrix starts from this many of everyone's transitions.
_PRIOR_WEIGHT = 5.0
_N_INIT = 10
_MAX_SWEEPS = 50


@dataclass(frozen=True)
class Clustering:
    """Observers by viewing strategy. Clusters are numbered from 0 by falling size.

    Attributes
    ----------
    labels : Series
        Each observer's cluster.
    table : DataFrame
        subject, cluster, and for each cluster k `log_likelihood_k`: the mean of that of the
        observer's AOIs and of their transitions, per fixation, under the cluster's other members.
        The difference of two of these is a continuous measure of strategy.
    stability : float
        The adjusted Rand index between the clusterings of two halves of the trials: 1 if they
        agree, and near 0 if the clusters are noise. NaN if observers have single trials.
    """

    labels: pd.Series = field(repr=False)
    table: pd.DataFrame
    stability: float
    _data: GazeData = field(repr=False)
    _by: tuple[str, ...] = field(repr=False)

    def aois(self, cluster: int, **options: Any) -> AOISet:
        """A cluster's representative HMMs: `discover_aois` on its members."""
        cluster = check_int("cluster", cluster, low=0, high=self.labels.max())
        members = self._data.select(subject=self.labels.index[self.labels == cluster])
        return discover_aois(members, by=self._by, **options)


def cluster_observers(
    data: GazeData,
    n_clusters: int = 2,
    *,
    aois: AOISet | None = None,
    conditions: Sequence[str] = ("task",),
    random_state: RandomState = 0,
    n_jobs: int | None = None,
    progress: Progress = False,
) -> Clustering:
    """Cluster observers by their HMMs, over all stimuli at once.

    On each stimulus, an observer's HMM has everyone's AOIs with their own shares and transitions.
    The clustering is the one under which those are likeliest, with the clusters' own probabilities
    integrated out. It always finds `n_clusters` groups: see `stability` for whether they are real.

    Parameters
    ----------
    data : GazeData
    n_clusters : int
    aois : AOISet, optional
        By default fitted to all who saw each stimulus, whatever their task.
    conditions : list of str
        Those of these columns that vary within observers are kept apart, so that counterbalanced
        lists are not taken for strategies.
    random_state : int, numpy.random.Generator or None
    n_jobs : int, optional
        By default every usable core. Results do not depend on it.
    progress : bool or callable
        Show a bar, or call `progress(description, done, total)`.
    """
    n_clusters, seed = (
        check_int("n_clusters", n_clusters, low=2, high=100),
        fixed_seed(random_state),
    )
    scored = np.unique(check_data(data).sequences().scanpath)
    if (n_observers := len(np.unique(data.codes("subject")[scored]))) <= n_clusters:
        raise DesignError(
            f"{n_clusters} clusters need more observers than that; got {n_observers}."
        )
    data = data.take(scored)
    if aois is None:
        aois = discover_aois(data, by=(), random_state=seed, n_jobs=n_jobs, progress=progress)
    elif not isinstance(aois, AOISet):
        raise InputError(f"aois must come from discover_aois; got {type(aois).__name__}.")
    varying = [name for name in conditions if len(data.groups("subject", name)) > n_observers]
    scanpath, rows, targets = _moves(data, aois, varying)
    subjects, rng = data.codes("subject"), check_random_state(seed)

    def strategies(keep: NDArray[np.bool_] | slice) -> "_Strategies":
        return _Strategies(subjects[scanpath[keep]], rows[keep], targets[keep], n_observers)

    whole = strategies(slice(None))
    labels = whole.cluster(n_clusters, rng)
    sizes = np.bincount(labels)
    firsts = np.unique(labels, return_index=True)[1]
    labels = np.lexsort((firsts, -sizes)).argsort()[labels]

    second = pd.Series(subjects).groupby(subjects).cumcount().to_numpy() % 2 == 1
    in_both, stability = np.unique(subjects[second]), np.nan
    if len(in_both) > n_clusters:
        halves = [strategies(second[scanpath] == half).cluster(n_clusters, rng) for half in (0, 1)]
        stability = adjusted_rand_score(*(half[in_both] for half in halves))
    table = pd.DataFrame({"subject": data.subjects, "cluster": labels})
    for cluster, values in enumerate(whole.likelihoods(labels).T):
        table[f"log_likelihood_{cluster}"] = values
    return Clustering(table.set_index("subject")["cluster"], table, float(stability), data, aois.by)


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


class _Strategies:
    """A mixture of Dirichlet-multinomial Markov chains over the observers' counts of moves."""

    def __init__(
        self, subjects: Indices, rows: Indices, targets: Indices, n_observers: int
    ) -> None:
        _, rows = np.unique(rows, return_inverse=True)
        _, first, moves = np.unique(
            rows * (targets.max() + 1) + targets, return_index=True, return_inverse=True
        )
        # Columns are the moves, then the rows, whose terms are subtracted.
        columns = np.append(moves, len(first) + rows)
        shape = n_observers, columns.max() + 1
        self._counts = sparse.csr_array(
            (np.ones(len(columns)), (np.tile(subjects, 2), columns)), shape
        )
        shares = np.bincount(moves) / np.bincount(rows)[rows[first]]
        self._prior = _PRIOR_WEIGHT * np.append(shares, np.ones(rows.max() + 1))
        self._signs = np.where(np.arange(shape[1]) < len(first), 1.0, -1.0)

    def _totals(self, labels: Indices) -> Floats:
        return self._prior + (self._counts.T @ np.eye(labels.max() + 1)[labels]).T

    def _of(self, observer: int) -> tuple[Indices, Floats]:
        own = slice(*self._counts.indptr[observer : observer + 2])
        return self._counts.indices[own], self._counts.data[own]

    def _predict(self, totals: Floats, observer: int, cluster: int) -> Floats:
        """The observer's log likelihood under each cluster, having left their own."""
        columns, counts = self._of(observer)
        others = totals[:, columns]
        others[cluster] -= counts
        return (gammaln(others + counts) - gammaln(others)) @ self._signs[columns]

    def likelihoods(self, labels: Indices) -> Floats:
        totals = self._totals(labels)
        values = np.array([self._predict(totals, *member) for member in enumerate(labels)])
        return values / (self._counts.sum(axis=1)[:, None] / 2)

    def cluster(self, n_clusters: int, rng: np.random.Generator) -> Indices:
        starts = (rng.permutation(self._counts.shape[0]) % n_clusters for _ in range(_N_INIT))
        return max(map(self._climb, starts), key=self._evidence)

    def _evidence(self, labels: Indices) -> float:
        return float(gammaln(self._totals(labels)).sum(axis=0) @ self._signs)

    def _climb(self, labels: Indices) -> Indices:
        """Move one observer at a time to their likeliest cluster, leaving none empty."""
        totals = self._totals(labels)
        for _ in range(_MAX_SWEEPS):
            before = labels.copy()
            for observer, current in enumerate(before):
                scores = self._predict(totals, observer, current)
                best = scores.argmax()
                if scores[best] > scores[current] + 1e-9 and (labels == current).sum() > 1:
                    columns, counts = self._of(observer)
                    totals[current, columns] -= counts
                    totals[best, columns] += counts
                    labels[observer] = best
            if (labels == before).all():
                break
        return labels
