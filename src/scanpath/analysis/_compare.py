"""Do two groups look differently?"""

import itertools
from collections.abc import Sequence

import numpy as np
import pandas as pd

from .._checks import RandomState, check_choice, check_float, check_int, fixed_seed, listing
from .._errors import InputError, warn
from .._execution import Execution, Progress, serial_blas
from .._types import Indices
from ..aoi import AOIModel, Areas, as_areas, discover_aois
from ..data import Design, DesignError, GazeData
from ..stats import Test, holm, settle
from . import _similarity
from ._loss import Loss
from ._pair import Pair

DEFAULT_METRICS = ("spatial", "saccades")
AOI_METRICS = ("aoit", "aois")
MAX_OBSERVERS = 5000
N_PERMUTATIONS = (9_999, 99_999, 999_999)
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
    n_permutations: int | None = None,
    confidence: float = 0.95,
    random_state: RandomState = 0,
    n_jobs: int | None = None,
    progress: Progress = False,
) -> pd.DataFrame:
    """Test each pair of values of `by` for a difference in gaze on the same images.

    The effect is the similarity between observers within the groups less that between the groups,
    and is 0 on average if they look alike. The test relabels observers, and allows for groups of
    unequal size and noise. The conclusion is about observers in general, on these images.

    Parameters
    ----------
    data : GazeData
        The study.
    by : str
        A column of `data.scanpaths`.
    metrics : list of {"spatial", "saccades", "aoit", "aois", "scanmatch", "multimatch"}
        "spatial" is the closeness of fixations, whatever their order, and "saccades" that of both
        ends of saccades. These two are the default, with "aoit" and "aois" if `aois` is given.
        The others respond to lost fixations, and are not tested if the groups lost data unequally.
    aois : AOISet, Regions or AOIModel, optional
        For "aoit" and "aois"; by default fitted to everyone. They must not depend on `by`.
    scale : float
        The radius of a fitted AOI, in standard deviations.
    bandwidth : float
        For the default metrics: the standard deviation, in degrees, that smooths each fixation.
    n_permutations : int, optional
        By default 9,999, and up to 999,999 where fewer would leave p < 0.05 to chance. If there are
        no more ways to relabel the observers, each is taken once, and the p-value is exact.
    confidence : float
        Of the interval, which is a jackknife over observers and needs three in each group.
    random_state : int, numpy.random.Generator or None
        For the permutations.
    n_jobs : int, optional
        By default every usable core. Results do not depend on it.
    progress : bool or callable
        Show bars, or call `progress(description, done, total)`.

    Returns
    -------
    DataFrame
        a, b, metric, effect, ci_low, ci_high, p_value; then p_uncorrected, p_least (the smallest
        p_value that so few observers allow), the similarities
        within_a, within_b and between, the observers n_a and n_b, n_stimuli, the design
        ("between", "within" or "mixed") and n_permutations. `p_value` has Holm's correction over
        a metric's pairs.

    References
    ----------
    Chen, S. X., & Qin, Y.-L. (2010). A two-sample test for high-dimensional data with applications
    to gene-set testing. The Annals of Statistics, 38, 808-835.

    Examples
    --------
    >>> data = sp.datasets.simulated_groups((5, 5), n_stimuli=2, shift=2)
    >>> compare(data, by="task")[["metric", "p_value"]].round(3)
         metric  p_value
    0   spatial    0.008
    1  saccades    0.008
    """
    metrics, counts = check_metrics(metrics, aois is not None), check_permutations(n_permutations)
    if check_float("confidence", confidence) >= 1:
        raise InputError(f"confidence must be below 1, such as 0.95; got {confidence}.")
    design, seed = Design(data, by), fixed_seed(random_state)
    check_int("The number of observers", len(design.data.subjects), high=MAX_OBSERVERS)
    scenes, bandwidth = design.mixed_scenes(), check_float("bandwidth", bandwidth)
    labeling = None
    if set(AOI_METRICS) & set(metrics):
        if aois is None:  # under the default seed, so that no verdict follows the caller's
            aois = discover_aois(design.data, by=(), n_jobs=n_jobs, progress=progress)
        labeling = same_for_all(design, aois).label(design.data, scale)
    durations = design.data.to_frame()["duration_ms"].to_numpy()
    names, run, loss = _similarity.expand(metrics), Execution(n_jobs, progress), Loss(design)
    levels = list(itertools.combinations(range(len(design.levels)), 2))
    unequal = [two for two in levels if loss.unequal(two)]
    weighted = loss.weighted(match=bool(unequal))

    def measure(scene: Indices) -> tuple[Indices, Indices, _similarity.Sums]:
        keys = design.subject[scene] * len(design.levels) + design.level[scene]
        scene, cells = scene[keys.argsort()], np.unique(np.sort(keys), return_inverse=True)[1]
        fixations, stimulus = weighted.take(scene), design.stimulus_of(scene)
        has_aois = labeling is not None and labeling.counts[design.scanpaths[scene]].all()
        codes = labeling.codes if labeling and has_aois else None
        settings = metrics, codes, durations, bandwidth, 1 if len(scenes) > 1 else n_jobs
        return scene, cells, _similarity.similarities(fixations, cells, stimulus, *settings)

    pairs = [Pair(design, a, b, names) for a, b in levels]
    for measured in run.map(measure, scenes, "Comparing groups"):
        for pair in pairs:
            pair.add(*measured)
    with serial_blas:
        table = pd.concat([pair.describe(confidence) for pair in pairs], ignore_index=True)
        tests = [pair.test(layer, seed) for pair in pairs for layer in range(len(names))]
        if table["effect"].isna().all():
            raise DesignError(
                "No two groups can be compared: each needs two observers with scanpaths that the "
                "metrics can score, on a stimulus that the other group saw too."
            )
        _report_gaps(table[[test is None for test in tests]], pairs, names)
        sensitive = [name for name in names if name not in _similarity.LOSS_PROOF]
        spoiled = np.array(
            [two in unequal and name in sensitive for two in levels for name in names]
        )
        if unequal:
            _report_loss(loss.describe(np.unique(unequal)), sensitive)
        table.loc[spoiled, ["ci_low", "ci_high"]] = np.nan
        return _with_p_values(
            table, dict(itertools.compress(enumerate(tests), ~spoiled)), counts, run
        )


def _with_p_values(
    table: pd.DataFrame, tests: dict[int, Test | None], counts: list[int], run: Execution
) -> pd.DataFrame:
    """`tests` is by row."""
    p, raw, least = np.full((3, len(table)), np.nan)
    n_run = np.zeros(len(table), np.intp)

    def correct(rows: Indices) -> None:
        if family := {row: test for row in rows if (test := tests.get(row))}:
            settle(list(family.values()), counts)
            for row, test in family.items():
                raw[row], least[row], n_run[row] = test.p_value, test.least, test.count
            p[rows] = holm(raw[rows])
            least[rows] = np.minimum(least[rows] * len(family), p[rows])

    families = list(table.groupby("metric").indices.values())
    list(run.map(correct, families, local=True))
    values = pd.DataFrame({"p_value": p, "p_uncorrected": raw, "p_least": least})
    parts = table.loc[:, :"ci_high"], values, table.loc[:, "within_a":]
    return pd.concat(parts, axis=1).assign(n_permutations=n_run)


def _report_loss(facts: str, untested: list[str]) -> None:
    message = f"{facts}, so the comparison weighs each stage of a scanpath alike in all groups."
    if untested:
        message += f" Loss alone changes {listing(untested)}, so those are not tested."
    warn(message, stacklevel=3)


def check_permutations(n_permutations: int | None) -> list[int]:
    if n_permutations is None:
        return list(N_PERMUTATIONS)
    return [check_int("n_permutations", n_permutations, high=10**7)]


def check_metrics(metrics: str | Sequence[str] | None, aois_given: bool) -> list[str]:
    if metrics is None:
        return list(DEFAULT_METRICS + AOI_METRICS * aois_given)
    listed = list(dict.fromkeys(metrics)) if isinstance(metrics, list | tuple) else [metrics]
    if not listed:
        raise InputError(f"metrics must list some of {listing(_similarity.METRICS)}; got none.")
    return [check_choice("metrics", metric, _similarity.METRICS) for metric in listed]


def differing_columns(design: Design, aois: Areas | AOIModel) -> list[str]:
    """The columns by which the AOIs differ between scanpaths that are compared."""
    columns = as_areas(aois).columns_in(design.data)
    codes = (design.data.codes(name)[design.scanpaths] for name in columns)
    return [
        name
        for name, own in zip(columns, codes, strict=True)
        if any(np.ptp(own[scene]) for scene in design.scenes)
    ]


def same_for_all(design: Design, aois: Areas | AOIModel) -> Areas:
    """Refuse AOIs that know of the groups, under which permutations would not be valid."""
    if columns := differing_columns(design, aois):
        raise InputError(
            f"aois must be the same for all who are compared; these differ by {listing(columns)}. "
            "Draw or fit one set for everyone."
        )
    return as_areas(aois)


def _report_gaps(untested: pd.DataFrame, pairs: list[Pair], names: list[str]) -> None:
    notes = []
    if len(untested):
        cases = list(zip(untested["a"], untested["b"], untested["metric"], strict=True))
        notes.append(
            "These are not tested, as no image has two observers of each group that the metric can "
            f"score: {listing(cases, most=3)}."
        )
    unscored = dict(zip(names, np.max([pair.n_unscored for pair in pairs], axis=0), strict=True))
    for name, (metric, reason) in _UNSCORABLE.items():
        if count := unscored.get(name):
            notes.append(
                f"{metric} left out up to {count:,} pairs of scanpaths per test, for {reason}."
            )
    if notes:
        warn(" ".join(notes), stacklevel=3)
