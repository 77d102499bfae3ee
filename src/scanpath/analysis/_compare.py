"""Do two groups look differently?"""

import itertools
import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from .._checks import RandomState, check_choice, check_float, check_int, fixed_seed, listing
from .._errors import InputError, ScanpathWarning
from .._parallel import parallel_map, serial_blas
from .._progress import Progress
from ..aoi import AOIModel, Areas, discover_aois
from ..aoi._tables import as_areas
from ..data import GazeData
from . import _similarity
from ._design import Design, DesignError
from ._fixations import Floats, Indices
from ._inference import Cells, holm, jackknife_margin, permutation_p

DEFAULT_METRICS = ("spatial", "aoit", "aois")
MAX_OBSERVERS = 5000


def compare(
    data: GazeData,
    by: str = "task",
    *,
    metrics: str | Sequence[str] = DEFAULT_METRICS,
    aois: Areas | AOIModel | None = None,
    scale: float = 2.0,
    bandwidth: float = 1.0,
    n_permutations: int = 9999,
    confidence: float = 0.95,
    random_state: RandomState = 0,
    n_jobs: int | None = None,
    progress: Progress = False,
) -> pd.DataFrame:
    """Test each pair of values of `by` for a difference in gaze on the same images.

    The effect is the similarity between observers within the groups less that between the groups,
    and is 0 on average if they look alike. The test permutes observers, within each observer who
    is in both groups. The conclusion is about observers in general, on these images.

    Parameters
    ----------
    data : GazeData
    by : str
        A column of `data.scanpaths`.
    metrics : list of {"spatial", "aoit", "aois", "scanmatch", "multimatch"}
        "spatial" is the closeness of fixations and ignores their order; the others do not.
    aois : AOISet, Regions or AOIModel, optional
        For "aoit" and "aois"; by default fitted to everyone. They must not depend on `by`.
    scale : float
        The Mahalanobis radius of fitted AOIs.
    bandwidth : float
        For "spatial": the standard deviation, in degrees, that smooths each fixation.
    n_permutations : int
    confidence : float
        Of the interval, which is a jackknife over observers and needs three in each group.
    random_state : int, numpy.random.Generator or None
    n_jobs : int, optional
        By default every usable core. Results do not depend on it.
    progress : bool or callable
        Show bars, or call `progress(description, done, total)`.

    Returns
    -------
    DataFrame
        a, b, metric, effect, ci_low, ci_high, p_value; then p_uncorrected, the similarities
        within_a, within_b and between, the observers n_a and n_b, n_stimuli, and the design
        ("between", "within" or "mixed"). `p_value` has Holm's correction over a metric's pairs.
    """
    metrics = check_metrics(metrics)
    n_permutations = check_int("n_permutations", n_permutations, high=10**7)
    if check_float("confidence", confidence) >= 1:
        raise InputError(f"confidence must be below 1, such as 0.95; got {confidence}.")
    design, seed = Design(data, by), fixed_seed(random_state)
    check_int("The number of observers", len(design.data.subjects), high=MAX_OBSERVERS)
    scenes, bandwidth = design.mixed_scenes(), check_float("bandwidth", bandwidth)
    codes = None
    if {"aoit", "aois"} & set(metrics):
        areas = shared_areas(design, aois, random_state=seed, n_jobs=n_jobs, progress=progress)
        codes = areas.label(design.data, scale).codes
    durations = np.concatenate(design.data.paths(durations=True))[:, 2]

    def measure(scene: Indices) -> Floats:
        fixations, stimulus = design.fixations.take(scene), design.stimulus_of(scene)
        return _similarity.similarities(fixations, stimulus, metrics, codes, durations, bandwidth)

    names = _similarity.expand(metrics)
    levels = itertools.combinations(range(len(design.levels)), 2)
    pairs = [_Pair(design, a, b, len(names)) for a, b in levels]
    matrices = parallel_map(
        measure, scenes, n_jobs=n_jobs, progress=progress, description="Comparing groups"
    )
    for scene, matrix in zip(scenes, matrices, strict=True):
        for pair in pairs:
            pair.add(scene, matrix)

    rng = np.random.default_rng(seed)
    with serial_blas:
        table = pd.concat([pair.test(names, n_permutations, confidence, rng) for pair in pairs])
    table = table.reset_index(drop=True)
    table["p_value"] = table.groupby("metric")["p_uncorrected"].transform(lambda p: holm(p.values))
    _report_gaps(table, pairs, names)
    return table


def check_metrics(metrics: str | Sequence[str]) -> list[str]:
    listed = [metrics] if isinstance(metrics, str) else list(dict.fromkeys(metrics))
    if not listed:
        raise InputError(f"metrics must list some of {listing(_similarity.METRICS)}; got none.")
    return [check_choice("metrics", metric, _similarity.METRICS) for metric in listed]


def shared_areas(design: Design, aois: Areas | AOIModel | None, **options: Any) -> Areas:
    """AOIs that know nothing of the groups, which is what makes the permutations valid."""
    if aois is None:
        return discover_aois(design.data, by=design.scene_columns, **options)
    areas = as_areas(aois)
    split = {name for name in areas.by if len(design.data.groups(name)) > 1}
    if split - set(design.scene_columns):
        raise InputError(
            f"aois must be the same for all who are compared; these differ by {listing(areas.by)}. "
            f"Fit them with discover_aois(data, by={design.scene_columns})."
        )
    return areas


class _Pair:
    """The similarities between the observers of two levels, summed over the scenes with both."""

    def __init__(self, design: Design, a: int, b: int, n_layers: int) -> None:
        self._design, self._levels = design, (a, b)
        self._keys = np.unique(self._cell_keys(np.flatnonzero(np.isin(design.level, (a, b)))))
        self._sums, self._counts = np.zeros((2, n_layers, len(self._keys), len(self._keys)))
        self._baseline = np.zeros(n_layers)
        self._stimuli: set[int] = set()
        self.n_unscored = np.zeros(n_layers, np.intp)

    def _cell_keys(self, scanpaths: Indices) -> Indices:
        return 2 * self._design.subject[scanpaths] + (
            self._design.level[scanpaths] == self._levels[1]
        )

    def add(self, scene: Indices, matrix: Floats) -> None:
        members = [np.flatnonzero(self._design.level[scene] == level) for level in self._levels]
        if not all(map(len, members)):
            return
        kept = np.concatenate(members)
        keys, matrix = self._cell_keys(scene[kept]), matrix[:, kept[:, None], kept]
        strangers = keys[:, None] // 2 != keys // 2
        scored = strangers & ~np.isnan(matrix)
        self.n_unscored += (strangers & ~scored).sum(axis=(1, 2)) // 2
        values = np.where(scored, matrix, 0)
        # Centring on each image keeps its own level out, when observers saw different images.
        totals = values.sum(axis=(1, 2))
        values -= scored * (totals / np.maximum(scored.sum(axis=(1, 2)), 1))[:, None, None]
        self._baseline += totals
        present, positions = np.unique(self._keys.searchsorted(keys), return_inverse=True)
        one_hot = np.eye(len(present))[positions]
        self._sums[:, present[:, None], present] += one_hot.T @ values @ one_hot
        self._counts[:, present[:, None], present] += one_hot.T @ scored @ one_hot
        self._stimuli.add(self._design.stimulus[scene[0]])

    def test(
        self, names: list[str], n_permutations: int, confidence: float, rng: np.random.Generator
    ) -> pd.DataFrame:
        seen = np.flatnonzero(self._counts.any(axis=(0, 1)))
        keys, block = self._keys[seen], np.ix_(range(len(names)), seen, seen)
        cells = Cells(keys // 2, keys % 2 == 0, self._sums[block], self._counts[block])
        effects = cells.effects(*cells.labels())[:, 0]
        margins = p_values = np.full(len(names), np.nan)
        if not np.isnan(effects).all():
            margins = jackknife_margin(cells, confidence)
            p_values = permutation_p(cells, n_permutations, rng)
        baseline = self._baseline / np.maximum(cells.counts.sum(axis=(1, 2)), 1)
        within_a, within_b, between = cells.means(*cells.labels())[..., 0] + baseline
        a, b = (self._design.levels[level] for level in self._levels)
        return pd.DataFrame({
            "a": a, "b": b, "metric": names, "effect": effects,
            "ci_low": effects - margins, "ci_high": effects + margins,
            "p_value": p_values, "p_uncorrected": p_values,
            "within_a": within_a, "within_b": within_b, "between": between,
            "n_a": cells.in_a.sum(), "n_b": (~cells.in_a).sum(),
            "n_stimuli": len(self._stimuli), "design": cells.design(),
        })  # fmt: skip


def _report_gaps(table: pd.DataFrame, pairs: list[_Pair], names: list[str]) -> None:
    untested = table[table["effect"].isna()]
    if len(untested) == len(table):
        raise DesignError(
            "No two groups can be compared: each needs two observers with scanpaths that the "
            "metrics can score, on a stimulus that the other group saw too."
        )
    notes = []
    if len(untested):
        cases = list(zip(untested["a"], untested["b"], untested["metric"], strict=True))
        notes.append(f"These lack the observers or the data for a test: {listing(cases, most=3)}.")
    unscored = np.max([pair.n_unscored for pair in pairs], axis=0)
    if "multimatch_shape" in names and (count := unscored[names.index("multimatch_shape")]):
        notes.append(
            f"MultiMatch left out up to {count:,} pairs of scanpaths in a comparison, for having "
            "a gap or under three fixations."
        )
    if notes:
        warnings.warn(" ".join(notes), ScanpathWarning, stacklevel=3)
