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
from ._inference import Permutations, holm
from ._pair import Pair

DEFAULT_METRICS = ("spatial", "saccades")
AOI_METRICS = ("aoit", "aois")
MAX_OBSERVERS = 5000
_UNSCORABLE = {
    "saccades": ("The saccades metric", "having no saccade"),
    "multimatch_shape": ("MultiMatch", "having a gap or under three fixations"),
}


def compare(
    data: GazeData,
    by: str = "task",
    *,
    metrics: str | Sequence[str] | None = None,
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
    metrics : list of {"spatial", "saccades", "aoit", "aois", "scanmatch", "multimatch"}
        "spatial" is the closeness of fixations, whatever their order, and "saccades" that of both
        ends of saccades. These two are the default, with "aoit" and "aois" if `aois` is given.
    aois : AOISet, Regions or AOIModel, optional
        For "aoit" and "aois"; by default fitted to everyone. They must not depend on `by`.
    scale : float
        The Mahalanobis radius of fitted AOIs.
    bandwidth : float
        For the default metrics: the standard deviation, in degrees, that smooths each fixation.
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
        a, b, metric, effect, ci_low, ci_high, p_value; then p_uncorrected, p_least (the smallest
        p_value that so few observers allow), the similarities
        within_a, within_b and between, the observers n_a and n_b, n_stimuli, and the design
        ("between", "within" or "mixed"). `p_value` has Holm's correction over a metric's pairs.
    """
    metrics = check_metrics(metrics, aois is not None)
    n_permutations = check_int("n_permutations", n_permutations, high=10**7)
    if check_float("confidence", confidence) >= 1:
        raise InputError(f"confidence must be below 1, such as 0.95; got {confidence}.")
    design, seed = Design(data, by), fixed_seed(random_state)
    check_int("The number of observers", len(design.data.subjects), high=MAX_OBSERVERS)
    scenes, bandwidth = design.mixed_scenes(), check_float("bandwidth", bandwidth)
    labeling = None
    if set(AOI_METRICS) & set(metrics):
        areas = shared_areas(design, aois, random_state=seed, n_jobs=n_jobs, progress=progress)
        labeling = areas.label(design.data, scale)
    durations = np.concatenate(design.data.paths(durations=True))[:, 2]

    def measure(scene: Indices) -> Floats:
        fixations, stimulus = design.fixations.take(scene), design.stimulus_of(scene)
        has_aois = labeling is not None and labeling.counts[design.scanpaths[scene]].all()
        codes = labeling.codes if labeling and has_aois else None
        return _similarity.similarities(fixations, stimulus, metrics, codes, durations, bandwidth)

    names = _similarity.expand(metrics)
    permutations = Permutations(n_permutations, len(design.data.subjects), seed)
    levels = itertools.combinations(range(len(design.levels)), 2)
    pairs = [Pair(design, a, b, names, permutations) for a, b in levels]
    matrices = parallel_map(
        measure, scenes, n_jobs=n_jobs, progress=progress, description="Comparing groups"
    )
    for scene, matrix in zip(scenes, matrices, strict=True):
        for pair in pairs:
            pair.add(scene, matrix)

    with serial_blas:
        table = pd.concat([pair.test(confidence) for pair in pairs], ignore_index=True)
    n_tests = table.groupby("metric")["p_least"].transform("count")
    table["p_least"] = np.minimum(table["p_least"] * n_tests, 1)
    table["p_value"] = table.groupby("metric")["p_uncorrected"].transform(lambda p: holm(p.values))
    table["p_least"] = np.minimum(table["p_least"], table["p_value"])
    _report_gaps(table, pairs, names)
    return table


def check_metrics(metrics: str | Sequence[str] | None, aois_given: bool) -> list[str]:
    if metrics is None:
        return list(DEFAULT_METRICS + AOI_METRICS * aois_given)
    listed = list(dict.fromkeys(metrics)) if isinstance(metrics, list | tuple) else [metrics]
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


def _report_gaps(table: pd.DataFrame, pairs: list[Pair], names: list[str]) -> None:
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
    unscored = dict(zip(names, np.max([pair.n_unscored for pair in pairs], axis=0), strict=True))
    for name, (metric, reason) in _UNSCORABLE.items():
        if count := unscored.get(name):
            notes.append(
                f"{metric} left out up to {count:,} pairs of scanpaths per test, for {reason}."
            )
    if notes:
        warnings.warn(" ".join(notes), ScanpathWarning, stacklevel=3)
