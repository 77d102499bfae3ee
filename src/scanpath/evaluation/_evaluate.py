"""Choosing what is held out, training where asked, and scoring."""

import math
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
import pandas as pd

from .._checks import RandomState, check_int, fixed_seed, listing
from .._errors import InputError, Option, collecting_notes, warn
from .._execution import Checkpoint, Execution, Progress, holding
from .._types import Indices, PathLike
from ..data import Design, Fingerprint, GazeData, ImageRecord, check_data, fold_images
from ._map_scores import LEAST_BITS
from ._named_model import HUMAN, NamedModel, name_models
from ._results import Evaluation, summarize
from ._scene import Scorer, Scores


def evaluate(
    model: Any,
    data: GazeData,
    *,
    train: GazeData | None = None,
    cv: int | None = None,
    task: str | None = None,
    n_samples: int = 30,
    winner_take_all: bool = False,
    allow_seen: bool = False,
    random_state: RandomState = 0,
    n_jobs: int | None = None,
    progress: Progress = False,
    checkpoint: PathLike | Checkpoint | None = None,
) -> pd.DataFrame:
    """Score predictors on held-out images, beside a floor and a human reference.

    This is the table of `evaluation.assess`, which also has each image's and fixation's values.

    Parameters
    ----------
    model : a model, a list of them, or a mapping from names to them
        Each is a predictor or its name (such as "judd"), a model file, a folder of saliency maps,
        a table of predicted scanpaths, or any object with a `predict(image)` method that returns a
        map, or an object with `saliency` and optionally `log_likelihood` and `sample`.
    data : GazeData
        The scanpaths to predict. Images that a model was trained on, or has no prediction for, are
        left out for all models.
    train : GazeData, optional
        For the centre bias, models not fitted yet, and other objects with a `fit`. Without it, each
        image's centre bias comes from the other images in `data`.
    cv : int, optional
        Cross-validate in so many `FoldsByImage`. Models that can learn are fitted anew in each.
    task : str, optional
        Predict as if for this task, whatever the observers' own was.
    n_samples : int
        Scanpaths per image, rounded up to a multiple of the human ones. 0 skips their scores.
    winner_take_all : bool
        Make the models' scanpaths from their maps by `models.WinnerTakeAll`.
    allow_seen : bool
        Score training images too. The result is then not a measure of prediction.
    random_state : int, numpy.random.Generator or None
        Makes the random choices repeatable.
    n_jobs : int, optional
        Threads; by default every usable core. Results do not depend on it.
    progress : bool or callable
        Show bars, or call `progress(description, done, total)`.
    checkpoint : path, optional
        A folder through which the training of an interrupted run goes on from where it stopped.

    Returns
    -------
    DataFrame
        A row per model and metric: model, metric, value, and its 95% interval, ci_low to ci_high.
        A single model is named "model". Beside it are "uniform", "center_bias" and
        "other_observers".

    Examples
    --------
    >>> data = sp.datasets.simulated_groups((3, 3), n_stimuli=4).select(task="a")
    >>> table = evaluate(sp.CenterDistance(), data, cv=2, n_samples=0)
    >>> sorted(set(table["model"]))
    ['center_bias', 'model', 'other_observers', 'uniform']
    """
    return assess(
        model,
        data,
        train=train,
        cv=cv,
        task=task,
        n_samples=n_samples,
        winner_take_all=winner_take_all,
        allow_seen=allow_seen,
        random_state=random_state,
        n_jobs=n_jobs,
        progress=progress,
        checkpoint=checkpoint,
    ).table


def assess(
    model: Any,
    data: GazeData,
    *,
    train: GazeData | None = None,
    cv: int | None = None,
    task: str | None = None,
    n_samples: int = 30,
    winner_take_all: bool = False,
    allow_seen: bool = False,
    random_state: RandomState = 0,
    n_jobs: int | None = None,
    progress: Progress = False,
    checkpoint: PathLike | Checkpoint | None = None,
) -> Evaluation:
    """Score predictors on the same held-out images, with per-image and per-fixation values.

    Parameters
    ----------
    model : a model, a list of them, or a mapping from names to them
        Each is a predictor or its name (such as "judd"), a model file, a folder of saliency maps,
        a table of predicted scanpaths, or any object with a `predict(image)` method that returns a
        map, or an object with `saliency` and optionally `log_likelihood` and `sample`.
    data : GazeData
        The scanpaths to predict. Images that a model was trained on, or has no prediction for, are
        left out for all models.
    train : GazeData, optional
        For the centre bias, models not fitted yet, and other objects with a `fit`. Without it, each
        image's centre bias comes from the other images in `data`.
    cv : int, optional
        Cross-validate in so many `FoldsByImage`. Models that can learn are fitted anew in each.
    task : str, optional
        Predict as if for this task, whatever the observers' own was.
    n_samples : int
        Scanpaths per image, rounded up to a multiple of the human ones. 0 skips their scores.
    winner_take_all : bool
        Make the models' scanpaths from their maps by `models.WinnerTakeAll`.
    allow_seen : bool
        Score training images too. The result is then not a measure of prediction.
    random_state : int, numpy.random.Generator or None
        Makes the random choices repeatable.
    n_jobs : int, optional
        Threads; by default every usable core. Results do not depend on it.
    progress : bool or callable
        Show bars, or call `progress(description, done, total)`.
    checkpoint : path, optional
        A folder through which the training of an interrupted run goes on from where it stopped.

    Returns
    -------
    Evaluation
        Its `table` is what `evaluate` returns.

    Examples
    --------
    >>> data = sp.datasets.simulated_groups((3, 3), n_stimuli=4).select(task="a")
    >>> result = assess({"mine": sp.CenterDistance()}, data, cv=2, n_samples=0)
    >>> list(result.table.columns)
    ['model', 'metric', 'value', 'ci_low', 'ci_high']
    """
    if isinstance(model, GazeData) and not isinstance(data, GazeData):
        raise InputError("The model comes first, then the data: evaluate(model, data).")
    if train is not None and cv is not None:
        raise InputError(
            "Pass "
            + Option("train")
            + " or "
            + Option("cv")
            + ", not both: each fold trains on the others."
        )
    settings: dict[str, Any] = {
        "n_samples": check_int("n_samples", n_samples, low=0, high=10_000),
        "cv": None if cv is None else check_int("cv", cv, low=2),
        "task": task,
        "winner_take_all": bool(winner_take_all),
        "allow_seen": bool(allow_seen),
        "seed": fixed_seed(random_state),
    }
    run = Execution(n_jobs, progress)
    with collecting_notes() as notes, holding(checkpoint) as kept:
        named = name_models(model).items()
        models = [NamedModel(name, entry, check_data(data), task) for name, entry in named]
        data = _held_out(models, data, train, settings, run)
        design = Design(data, "task", max_levels=math.inf)
        result = _run(models, design, train, settings, run, kept)
    result.notes.extend(notes)
    return result


def _held_out(
    models: Sequence[NamedModel],
    data: GazeData,
    train: GazeData | None,
    settings: dict[str, Any],
    run: Execution,
) -> GazeData:
    """The stimuli that every model can predict and none has learned from."""
    for model in models:
        if model.needs_fit and train is None and not settings["cv"]:
            raise InputError(
                f"{model.name} is not trained. Pass "
                + Option("train")
                + " or "
                + Option("cv")
                + ", or a saved model."
            )
        missing = data.stimuli.keys() - model.covered
        data = _without(
            data, missing, f"that {model.name} cannot predict, for lack of an image or entry"
        )
    if settings["allow_seen"]:
        warn("Training images are scored too, if there are any.")
        return data
    records = {model.name: model.seen(refitted=bool(settings["cv"])) for model in models}
    if train is not None:
        records["the centre bias"] = ImageRecord(_fingerprints(check_data(train), run).values())
    if any(records.values()):
        prints = _fingerprints(data, run)
        for name, record in records.items():
            seen = [stimulus for stimulus in data.stimuli if prints[stimulus] in record]
            data = _without(data, seen, f"that {name} was trained on")
    return data


def _fingerprints(data: GazeData, run: Execution) -> dict[str, Fingerprint]:
    stimuli = list(data.stimuli.values())
    prints = run.map(Fingerprint.of, stimuli, "Checking images")
    return dict(zip(data.stimuli, prints, strict=True))


def _without(data: GazeData, names: Collection[str], reason: str) -> GazeData:
    if not names:
        return data
    counted = f"{len(names):,} of {len(data.stimuli):,} stimuli {reason}"
    if len(names) == len(data.stimuli):
        raise InputError(
            f"Nothing is left to score without the {counted}. Use other images, or "
            + Option("cv")
            + "."
        )
    examples = listing(sorted(names), most=3)
    warn(f"Left out {counted}: {examples}.")
    return data.select(stimulus=sorted(data.stimuli.keys() - names))


def _run(
    models: Sequence[NamedModel],
    design: Design,
    train: GazeData | None,
    settings: dict[str, Any],
    run: Execution,
    checkpoint: Checkpoint | None,
) -> Evaluation:
    biased = train if train is not None and set(design.levels) <= set(train.tasks) else None
    settings["center_bias"] = "other images" if biased is None else "training data"
    scorer = Scorer(
        design, biased, settings["n_samples"], settings["winner_take_all"], settings["seed"]
    )
    folds = _folds(design, settings, run)
    scores = []
    for fold in range(folds.max() + 1):
        if settings["cv"]:
            others = [
                design.stimulus_of(design.scenes[i]).name for i in np.flatnonzero(folds != fold)
            ]
            train = design.data.select(stimulus=others)
        ready = [
            model.fitted(train, checkpoint, run)
            if train is not None and model.learns_from_train(bool(settings["cv"]))
            else model
            for model in models
        ]
        scores += _score(scorer, ready, np.flatnonzero(folds == fold), run)
    result = summarize(design, scores, [model.name for model in models], settings)
    _report_doubts(result, scores, models)
    return result


def _score(
    scorer: Scorer, models: Sequence[NamedModel], scenes: Indices, run: Execution
) -> list[Scores]:
    scored = run.map(lambda scene: scorer.score(scene, models), scenes.tolist(), "Scoring")
    return [view for views in scored for view in views]


def _report_doubts(
    result: Evaluation, scores: Sequence[Scores], models: Sequence[NamedModel]
) -> None:
    notes = []
    if n_alone := sum(view.maps[HUMAN].comparison is None for view in scores):
        notes.append(
            f"{n_alone:,} of {len(scores):,} stimulus-task pairs have one observer, and so no "
            "human reference and no scores for drawn scanpaths."
        )
    for model in models:
        if not (result.table["model"] == model.name).any():
            raise InputError(
                f"{model.name} has only scanpaths; they need samples and two observers."
            )
        if n_off := sum(view.n_off_image.get(model.name, 0) for view in scores):
            notes.append(f"{model.name} puts {n_off:,} fixations off the image, which are misses.")
    ruled_out = (result.fixations[["spatial_bits", "next_bits"]] <= LEAST_BITS).any(axis=1)
    for name, count in result.fixations["model"][ruled_out].value_counts().items():
        notes.append(f"{name} rules out {count:,} fixations, which score {LEAST_BITS:g} bits each.")
    for note in notes:
        warn(note)


def _folds(design: Design, settings: dict[str, Any], run: Execution) -> Indices:
    """Each scene's fold."""
    if not settings["cv"]:
        return np.zeros(len(design.scenes), np.intp)
    stimuli = [design.stimulus_of(scene) for scene in design.scenes]
    return fold_images(stimuli, settings["cv"], settings["seed"], run, "cv")
