"""Reading the task or group from a single scanpath."""

import dataclasses
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import stdtrit
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from .._checks import RandomState, check_int, check_random_state, listing
from .._parallel import parallel_map
from .._progress import Progress
from ..aoi._areas import with_columns
from ..data import GazeData, check_data
from ._decode_features import own_features, relative_features
from ._design import Design, DesignError
from ._fixations import Floats, Indices

_COST_PER_OBSERVER = 0.4


@dataclasses.dataclass(frozen=True)
class Decoding:
    """How often a scanpath's class is told right, for observers whom the classifier never saw.

    Attributes
    ----------
    accuracy : float
    ci_low, ci_high : float
        A 95% interval from the spread of the accuracy over observers.
    balanced_accuracy : float
        The mean of the classes' accuracies, whose chance level is 1 / n_classes.
    chance : float
        The accuracy of always naming the commonest class on each image.
    confusion : DataFrame
        Counts of scanpaths: a row per true class, and a column per predicted one.
    predictions : DataFrame
        The columns of `data.scanpaths`, with `predicted` and its `probability`.
    n_folds : int
    """

    accuracy: float
    ci_low: float
    ci_high: float
    balanced_accuracy: float
    chance: float
    confusion: pd.DataFrame = dataclasses.field(repr=False)
    predictions: pd.DataFrame = dataclasses.field(repr=False)
    n_folds: int


def decode(
    data: GazeData,
    target: str = "task",
    *,
    skip_first: bool = False,
    n_folds: int = 10,
    random_state: RandomState = 0,
    n_jobs: int | None = None,
    progress: Progress = False,
) -> Decoding:
    """Classify each scanpath, cross-validated by observer.

    A logistic regression, in which the classes weigh the same on each image, sees a scanpath's
    length, saccades and durations, and how likely its fixations are under each class's density.

    Parameters
    ----------
    data : GazeData
    target : str
        A column of `data.scanpaths`. Only stimuli that were seen under several values count.
    skip_first : bool
        Leave out each scanpath's first fixation, which may show the procedure, not the viewing.
    n_folds : int
        At most; an observer's scanpaths are all in one fold.
    random_state : int, numpy.random.Generator or None
    n_jobs : int, optional
        By default every usable core. Results do not depend on it.
    progress : bool or callable
        Show bars, or call `progress(description, done, total)`.
    """
    if skip_first and check_data(data).lengths.max() <= 1 + (data.first_fixation == "imposed"):
        raise DesignError("No scanpath has a second free fixation.")
    design = Design(data.without_first() if skip_first else data, target)
    scenes = design.mixed_scenes()
    used = np.concatenate(scenes)
    subjects, truth = design.subject[used], design.level[used]
    fold_of = _deal_folds(design, used, check_int("n_folds", n_folds, low=2, high=50), random_state)
    n_folds, folds = fold_of.max() + 1, fold_of[subjects]

    def describe(scene: Indices) -> Any:
        return relative_features(design, scene, fold_of, n_folds)

    running: dict[str, Any] = {"n_jobs": n_jobs, "progress": progress}
    relative = list(parallel_map(describe, scenes, description="Describing scanpaths", **running))
    own = StandardScaler().fit_transform(own_features(design)[used])
    own = np.hstack([own, np.abs(own)])  # so that both extremes can point to one class
    # What must carry over is from observer to observer, so more trials do not relax the penalty.
    cost = _COST_PER_OBSERVER * len(np.unique(subjects)) / len(used)

    # Classes weigh the same on each image, so recognising the image is worth nothing.
    cells = np.arange(len(scenes)).repeat(list(map(len, scenes))) * len(design.levels) + truth

    def predict(fold: int) -> Floats:
        X, train = (
            np.hstack([own, np.concatenate([part[fold] for part in relative])]),
            folds != fold,
        )
        regression = LogisticRegression(solver="newton-cholesky")
        weights = 1 / np.bincount(cells[train])[cells[train]]
        # The cost goes in the weights, as scikit-learn's versions name its argument differently.
        weights *= cost / weights.mean()
        model = make_pipeline(StandardScaler(), regression)
        model.fit(X[train], truth[train], logisticregression__sample_weight=weights)
        return model.predict_proba(X[~train])

    classes = np.unique(truth)
    probabilities = np.empty((len(used), len(classes)))
    results = parallel_map(predict, range(n_folds), description="Decoding", local=True, **running)
    for fold, values in enumerate(results):
        probabilities[folds == fold] = values
    predicted = classes[probabilities.argmax(axis=1)]

    names = pd.Index(design.levels)
    counts = np.zeros((len(names), len(names)), np.intp)
    np.add.at(counts, (truth, predicted), 1)
    counts = counts[np.ix_(classes, classes)]
    confusion = pd.DataFrame(
        counts, names[classes].rename(target), names[classes].rename("predicted")
    )
    order = used.argsort()
    labels = design.data.scanpaths.take(design.scanpaths[used[order]]).reset_index(drop=True)
    columns = {"predicted": names[predicted[order]], "probability": probabilities.max(1)[order]}
    accuracy, margin = _accuracy(predicted == truth, subjects)
    return Decoding(
        accuracy,
        max(accuracy - margin, 0),
        min(accuracy + margin, 1),
        float((counts.diagonal() / counts.sum(axis=1)).mean()),
        sum(np.bincount(design.level[scene]).max().item() for scene in scenes) / len(used),
        confusion,
        with_columns(labels, columns),
        int(n_folds),
    )


def _deal_folds(design: Design, used: Indices, n_folds: int, random_state: RandomState) -> Indices:
    """Each observer's fold. Dealing them in order of their classes keeps the folds alike."""
    has = np.zeros((len(design.data.subjects), len(design.levels)), bool)
    has[design.subject[used], design.level[used]] = True
    present = np.flatnonzero(has.any(axis=1))
    order = np.lexsort((check_random_state(random_state).random(len(present)), *has[present].T))
    fold_of = np.zeros(len(has), np.intp)
    fold_of[present[order]] = np.arange(len(present)) % n_folds
    lonely = [
        level for level, members in zip(design.levels, has.T, strict=True)
        if len(np.unique(fold_of[members])) == 1
    ]  # fmt: skip
    if lonely:
        raise DesignError(
            f"Each value of {design.by} needs observers in two folds, one to learn from and one "
            f"to test; {listing(lonely)} has too few."
        )
    return fold_of


def _accuracy(right: Any, subjects: Indices) -> tuple[float, float]:
    """The share, and the margin of its 95% interval with observers as the units."""
    residuals = np.bincount(subjects, right - right.mean())
    n = len(np.unique(subjects))
    error = np.sqrt(residuals @ residuals * n / (n - 1)) / len(right)
    return float(right.mean()), float(error * stdtrit(n - 1, 0.975))
