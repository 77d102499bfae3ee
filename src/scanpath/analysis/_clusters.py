"""Groups of observers with a common viewing strategy."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.stats import random_table

from .._checks import RandomState, check_int, check_random_state
from .._errors import InputError
from .._execution import Execution, Progress
from .._types import Floats, Indices, PathLike
from ..aoi import AOISet, discover_aois
from ..data import DesignError, GazeData, check_data
from ..stats import LEVEL
from ._strategies import Strategies

N_HALVINGS = 51
STABLE = 0.7
_N_STARTS, _N_STARTS_PER_HALF = 100, 4
_N_SHUFFLES = 1999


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
        The adjusted Rand index between the clusterings of two halves of the trials, averaged over
        51 halvings: 1 if they agree, and 0 by chance. NaN if observers have single trials.
    p_value : float
        That the halves agree so well if all observers look alike. NaN if there are too few
        observers or trials to tell.
    """

    labels: pd.Series = field(repr=False)
    table: pd.DataFrame
    stability: float
    p_value: float
    _data: GazeData = field(repr=False)
    _by: tuple[str, ...] = field(repr=False)

    @property
    def verdict(self) -> str:
        """One of "stable", "partly stable", "not stable" and "untested"."""
        if not self.p_value < LEVEL:
            return "untested" if np.isnan(self.p_value) else "not stable"
        return "stable" if self.stability >= STABLE else "partly stable"

    def aois(
        self,
        cluster: int,
        *,
        n_aois: int | None = None,
        max_aois: int = 10,
        prior_radius: float = 1.5,
        prior_weight: float = 2.0,
        transition_prior: float = 0.5,
        n_init: int = 2,
        max_iter: int = 100,
        tol: float = 1e-3,
        random_state: RandomState = 0,
        n_jobs: int | None = None,
        progress: Progress = False,
        checkpoint: PathLike | None = None,
    ) -> AOISet:
        """Fit a cluster's representative HMMs, by `discover_aois` on its members.

        Parameters
        ----------
        cluster : int
            Its number, from 0.
        n_aois : int, optional
            Fix the number of AOIs instead of choosing it.
        max_aois : int
            The largest number tried.
        prior_radius : float
            The standard deviation, in degrees, towards which each AOI is drawn.
        prior_weight, transition_prior, n_init, max_iter, tol : number
            As for `AOIModel`.
        random_state : int, numpy.random.Generator or None
            A seed for the random numbers.
        n_jobs : int, optional
            Threads; by default every usable core. Results do not depend on it.
        progress : bool or callable
            Show bars, or call `progress(description, done, total)`.
        checkpoint : path, optional
            A folder through which an interrupted run goes on from where it stopped.

        Returns
        -------
        AOISet
            A model for each stimulus.
        """
        cluster = check_int("cluster", cluster, low=0, high=self.labels.max())
        members = self._data.select(subject=self.labels.index[self.labels == cluster])
        return discover_aois(
            members,
            by=self._by,
            n_aois=n_aois,
            max_aois=max_aois,
            prior_radius=prior_radius,
            prior_weight=prior_weight,
            transition_prior=transition_prior,
            n_init=n_init,
            max_iter=max_iter,
            tol=tol,
            random_state=random_state,
            n_jobs=n_jobs,
            progress=progress,
            checkpoint=checkpoint,
        )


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
    integrated out. It always finds `n_clusters` groups: see `verdict` for whether they repeat.

    Parameters
    ----------
    data : GazeData
        The study.
    n_clusters : int
        How many to form.
    aois : AOISet, optional
        By default fitted to all who saw each stimulus, whatever their task.
    conditions : list of str
        Those of these columns that vary within observers are kept apart, so that counterbalanced
        lists are not taken for strategies.
    random_state : int, numpy.random.Generator or None
        For the starts of the search. The AOIs and the halvings, and so the verdict, are fixed.
    n_jobs : int, optional
        By default every usable core. Results do not depend on it.
    progress : bool or callable
        Show a bar, or call `progress(description, done, total)`.

    Returns
    -------
    Clustering
        Each observer's cluster in `labels`, and a `verdict` on whether the division repeats.

    Examples
    --------
    >>> data = sp.datasets.simulated_groups((6, 6), n_stimuli=6, shift=5)
    >>> cluster_observers(data).labels.value_counts().tolist()
    [6, 6]
    """
    n_clusters = check_int("n_clusters", n_clusters, low=2, high=100)
    rng = check_random_state(random_state)
    scored = np.unique(check_data(data).sequences().scanpath)
    if (n_observers := len(np.unique(data.codes("subject")[scored]))) <= n_clusters:
        raise DesignError(
            f"{n_clusters} clusters need more observers than that; got {n_observers}."
        )
    data = data.take(scored)
    if aois is None:
        aois = discover_aois(data, by=(), n_jobs=n_jobs, progress=progress)
    elif not isinstance(aois, AOISet):
        raise InputError(f"aois must come from discover_aois; got {type(aois).__name__}.")
    varying = [name for name in conditions if len(data.groups("subject", name)) > n_observers]
    strategies = Strategies(data, aois, varying)
    counts = strategies.counts(np.arange(n_observers))
    labels = strategies.cluster(counts, n_clusters, _N_STARTS, rng)
    firsts = np.unique(labels, return_index=True)[1]
    labels = np.lexsort((firsts, -np.bincount(labels))).argsort()[labels]
    table = pd.DataFrame({"subject": data.subjects, "cluster": labels})
    for cluster, values in enumerate(strategies.likelihoods(counts, labels).T):
        table[f"log_likelihood_{cluster}"] = values

    subjects, stimuli = data.codes("subject"), data.codes("stimulus")

    def repeat(halving: int) -> tuple[float, float, float] | None:
        rng = np.random.default_rng(halving)
        second = _halve(subjects, stimuli, rng)
        if len(in_both := np.intersect1d(subjects[second], subjects[~second])) <= n_clusters:
            return None
        halves = (strategies.counts(in_both, half) for half in (second, ~second))
        a, b = (strategies.cluster(half, n_clusters, _N_STARTS_PER_HALF, rng) for half in halves)
        return _agreement(a, b, rng)

    results = Execution(n_jobs, progress).map(
        repeat, range(N_HALVINGS), "Checking clusters", local=True
    )
    stability = p_value = np.nan
    if repeats := list(filter(None, results)):
        indices, p_values, least = np.transpose(repeats)
        # Twice the median of p-values is a p-value, however they depend on each other (Rüger 1978).
        stability = indices.mean()
        if 2 * least.min() < LEVEL:
            p_value = min(2 * np.median(p_values), 1)
    labeled = table.set_index("subject")["cluster"]
    return Clustering(labeled, table, float(stability), float(p_value), data, aois.by)


def _halve(subjects: Indices, stimuli: Indices, rng: np.random.Generator) -> NDArray[np.bool_]:
    """Mark every other trial of an observer on a stimulus, and every other stimulus's first."""
    order = rng.permutation(len(subjects))
    turns = pd.Series(order).groupby([subjects[order], stimuli[order]]).cumcount().to_numpy()
    return (turns[order.argsort()] + rng.permutation(stimuli.max() + 1)[stimuli]) % 2 == 1


def _agreement(a: Indices, b: Indices, rng: np.random.Generator) -> tuple[float, float, float]:
    """The adjusted Rand index, its p-value, and the least p-value that so few observers allow."""

    def count_pairs(counts: Indices) -> Floats:
        return (counts * (counts - 1) / 2).sum(axis=-1)

    k, sizes = a.max() + 1, np.bincount(a)
    # Shuffling the observers gives tables of a against b with the same margins.
    tables = random_table(sizes, np.bincount(b)).rvs(_N_SHUFFLES, random_state=rng)
    by_chance, together = (
        count_pairs(tables.reshape(-1, k * k)),
        count_pairs(np.bincount(a * k + b)),
    )
    within_a, within_b = count_pairs(sizes), count_pairs(np.bincount(b))
    expected = within_a * within_b / math.comb(len(a), 2)
    index = (together - expected) / ((within_a + within_b) / 2 - expected)
    p_value = ((by_chance >= together).sum() + 1) / (_N_SHUFFLES + 1)
    return float(index), p_value, (by_chance == by_chance.max()).mean()
