"""Which scanpaths are learned from and which are scored: a study's named splits, and folds."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import NamedTuple

import numpy as np

from .._checks import RandomState, check_int, check_random_state, listing
from .._errors import InputError, Option, warn
from .._execution import Execution, Progress
from .._types import Indices
from ._gaze import GazeData, check_data
from ._record import Fingerprint, ImageRecord
from ._stimulus import Stimulus

_TRAINING_NAMES = ("train", "training")
_VALIDATION_NAMES = ("validation", "valid", "val", "dev")
_TEST_NAMES = ("test", "testing")


class TrainingSplits(NamedTuple):
    """What `split_for_training` chose.

    Attributes
    ----------
    train : GazeData
        To fit to.
    validation : GazeData or None
        To score the fit on, if the study has such a split.
    """

    train: GazeData
    validation: GazeData | None


class ScoringSplits(NamedTuple):
    """What `split_for_scoring` chose.

    Attributes
    ----------
    test : GazeData
        To score.
    train : GazeData or None
        For what still needs training, if the study has such a split apart from `test`.
    """

    test: GazeData
    train: GazeData | None


def split_for_training(
    data: GazeData, *, split: str | Sequence[str] | None = None
) -> TrainingSplits:
    """Choose what to train and validate on, as `scanpath train` does.

    Test images are never trained on unasked. A study without splits is used whole.

    Parameters
    ----------
    data : GazeData
        The study. Its splits are known by name, in any letter case: "train" or "training", and
        "validation", "valid", "val" or "dev".
    split : str or list of str, optional
        Train on these splits instead, and validate on none.

    Returns
    -------
    TrainingSplits
        `train` and `validation`.

    Examples
    --------
    >>> train, validation = split_for_training(sp.datasets.simulated_study(2))
    >>> train.splits, validation
    (['train'], None)
    """
    if not check_data(data).splits or split is not None:
        return TrainingSplits(data.select(split=split), None)
    if (train := _named(data, _TRAINING_NAMES)) is None:
        raise _ask_for_split(data, "train on")
    return TrainingSplits(train, _named(data, _VALIDATION_NAMES))


def split_for_scoring(
    data: GazeData,
    *,
    split: str | Sequence[str] | None = None,
    stimulus: str | Sequence[str] | None = None,
    cv: int | None = None,
) -> ScoringSplits:
    """Choose what to score and what to train on, as `scanpath evaluate` does.

    By default the "test" split is scored, with a warning that says so, and "train" trains.
    A study without splits is scored whole.

    Parameters
    ----------
    data : GazeData
        The whole study.
    split : str or list of str, optional
        Score these splits instead.
    stimulus : str or list of str, optional
        Score these stimuli instead.
    cv : int, optional
        The number of folds, if you will cross-validate. No split is then set aside.

    Returns
    -------
    ScoringSplits
        `test` and `train`, to pass to `evaluate` as `data` and `train`.

    Examples
    --------
    >>> test, train = split_for_scoring(sp.datasets.simulated_study(2), split="test")
    >>> test.splits, train.splits
    (['test'], ['train'])
    """
    scored = check_data(data).select(split=split, stimulus=stimulus)
    if cv is not None or not data.splits:
        return ScoringSplits(scored, None)
    if split is None and stimulus is None:
        if (test := _named(data, _TEST_NAMES)) is None:
            raise _ask_for_split(data, "score")
        warn("Scoring the test split. " + Option("split") + " chooses another.", stacklevel=2)
        scored = test
    scores_training = _named(scored, _TRAINING_NAMES) is not None
    return ScoringSplits(scored, None if scores_training else _named(data, _TRAINING_NAMES))


def _named(data: GazeData, names: tuple[str, ...]) -> GazeData | None:
    found = [split for split in data.splits if split.lower() in names]
    return data.select(split=found) if found else None


def _ask_for_split(data: GazeData, purpose: str) -> InputError:
    return InputError(
        f"Say which split to {purpose} with " + Option("split") + f": {listing(data.splits)}."
    )


@dataclass
class _Folds(ABC):
    """scikit-learn's protocol for a splitter, without the time that importing it takes."""

    n_splits: int = 5
    _: KW_ONLY
    random_state: RandomState = 0

    def split(
        self, data: GazeData, y: None = None, groups: None = None
    ) -> Iterator[tuple[Indices, Indices]]:
        """Hold out each fold in turn.

        Parameters
        ----------
        data : GazeData
            The scanpaths to divide.
        y, groups : None
            Ignored. scikit-learn passes them.

        Yields
        ------
        train, test : array of int
            Positions of scanpaths, for `data[train]` and `data[test]`.
        """
        folds = self._folds(check_data(data))
        for fold in range(self.n_splits):
            yield np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)

    def get_n_splits(
        self, data: GazeData | None = None, y: None = None, groups: None = None
    ) -> int:
        """Count the folds.

        Parameters
        ----------
        data, y, groups : optional
            Ignored. scikit-learn passes them.

        Returns
        -------
        int
            `n_splits`.
        """
        return check_int("n_splits", self.n_splits, low=2)

    @abstractmethod
    def _folds(self, data: GazeData) -> Indices:
        """Each scanpath's fold."""


@dataclass(kw_only=True)
class FoldsByImage(_Folds):
    """Cross-validation that asks how well a model predicts new images.

    Pass it to scikit-learn as `cv`. All scanpaths on an image are in one fold, with those on its
    copies: the same picture under another name, resized or compressed again.

    Parameters
    ----------
    n_splits : int
        The number of folds, from 2 to the number of different images.
    random_state : int, numpy.random.Generator or None
        Decides which images share a fold.
    n_jobs : int, optional
        Threads that compare the images; by default every usable core.
    progress : bool or callable
        Show a bar, or call `progress(description, done, total)`.

    Examples
    --------
    >>> data = sp.datasets.simulated_groups((2, 2), n_stimuli=6)
    >>> [len(data[test].stimuli) for _, test in FoldsByImage(3).split(data)]
    [2, 2, 2]
    """

    n_jobs: int | None = None
    progress: Progress = False

    def _folds(self, data: GazeData) -> Indices:
        run = Execution(self.n_jobs, self.progress)
        folds = fold_images(list(data.stimuli.values()), self.n_splits, self.random_state, run)
        return folds[data.codes("stimulus")]


class FoldsByObserver(_Folds):
    """Cross-validation that asks how well a model predicts new people.

    Pass it to scikit-learn as `cv`. All scanpaths of an observer are in one fold. If observers
    had different tasks, those of each task are spread evenly over the folds.

    Parameters
    ----------
    n_splits : int
        The number of folds, from 2 to the number of observers.
    random_state : int, numpy.random.Generator or None
        Decides which observers share a fold.

    Examples
    --------
    >>> from sklearn.model_selection import cross_val_score
    >>> data = sp.datasets.simulated_groups((3, 3), n_stimuli=2)
    >>> cross_val_score(sp.CenterBias(), data, cv=FoldsByObserver(3)).shape
    (3,)
    """

    def _folds(self, data: GazeData) -> Indices:
        subjects, n_subjects = data.codes("subject"), len(data.subjects)
        _check_enough("n_splits", self.n_splits, n_subjects, "observers")
        had_task = np.zeros((len(data.tasks), n_subjects), bool)
        had_task[data.codes("task"), subjects] = True
        # Dealing them out task by task keeps any task from being held out whole.
        order = np.lexsort(
            [check_random_state(self.random_state).permutation(n_subjects), *had_task]
        )
        return (order.argsort() % self.n_splits)[subjects]


def fold_images(
    stimuli: Sequence[Stimulus],
    n_folds: int,
    random_state: RandomState,
    run: Execution,
    argument: str = "n_splits",
) -> Indices:
    """Each stimulus's fold. Copies of one image stay together. Errors call `n_folds` `argument`."""
    prints = list(run.map(Fingerprint.of, stimuli, "Checking images"))
    record = ImageRecord(prints)
    distinct, images = np.unique([record.find(own) for own in prints], return_inverse=True)
    _check_enough(argument, n_folds, len(distinct), "different images")
    return (check_random_state(random_state).permutation(len(distinct)) % n_folds)[images]


def _check_enough(argument: str, n_folds: int, n_units: int, units: str) -> None:
    if check_int(argument, n_folds, low=2) > n_units:
        raise InputError(
            f"{argument} must be from 2 to {n_units:,}, the number of {units}; got {n_folds}."
        )
