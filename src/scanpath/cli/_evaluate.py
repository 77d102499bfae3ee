"""scanpath evaluate"""

import dataclasses
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from .._errors import InputError
from ._options import (
    Anonymize,
    Backbone,
    Checkpoint,
    Folder,
    Jobs,
    Json,
    Overwrite,
    Quiet,
    Seed,
    Study,
    on_scheduler,
    reads_study,
)
from ._output import checkpoint_folder, json_records, show_json, show_table

if TYPE_CHECKING:
    from ..evaluation import Evaluation


@on_scheduler
@reads_study
def evaluate(
    study: Study,
    model: Annotated[
        list[str] | None,
        Option(
            "--model",
            "-m",
            help="default, deep, a model file, a folder of saliency maps, a table of scanpaths, or "
            "the name of a model to train, such as judd. May be repeated.",
        ),
    ] = None,
    paper: Annotated[bool, Option("--paper", help="Add all models of the paper's Fig. 4.")] = False,
    output: Folder = Path("scanpath-evaluation"),
    cv: Annotated[int | None, Option(help="Cross-validate by image in so many folds.")] = None,
    as_task: Annotated[str | None, Option(help="Predict as if for this task.")] = None,
    n_samples: Annotated[int, Option(help="Scanpaths per image; 0 scores likelihoods alone.")] = 30,
    winner_take_all: Annotated[
        bool, Option("--winner-take-all", help="Make scanpaths from each model's map.")
    ] = False,
    allow_seen: Annotated[bool, Option("--allow-seen", help="Score training images too.")] = False,
    backbone: Backbone = None,
    seed: Seed = 0,
    checkpoint: Checkpoint = None,
    n_jobs: Jobs = None,
    anonymize: Anonymize = False,
    overwrite: Overwrite = False,
    as_json: Json = False,
    quiet: Quiet = False,
) -> None:
    """Score predictors on held-out images, beside a floor and a human reference.

    A study with splits is scored on "test", or on --split, and "train" trains what needs training.
    Writes evaluation.html and tidy CSV files.
    """
    from ..data import split_for_scoring
    from ..evaluation import assess
    from ..models import PAPER_MODELS
    from ..report import report_output, write_to

    models = list(dict.fromkeys([*(model or ()), *(PAPER_MODELS if paper else ())]))
    if not models:
        raise InputError("Name a model with --model, or pass --paper.")
    inputs = study.files(*(path for name in models for path in _model_files(Path(name))))
    results = report_output("evaluate", output, inputs, overwrite)
    whole = dataclasses.replace(study, split=None, stimulus=None).read()
    data, train = split_for_scoring(
        whole, split=study.split or None, stimulus=study.stimulus or None, cv=cv
    )
    with checkpoint_folder(checkpoint, output / "checkpoint") as kept:
        result = assess(
            _with_backbone(models, backbone) if backbone else models,
            data,
            train=train,
            cv=cv,
            task=as_task,
            n_samples=n_samples,
            winner_take_all=winner_take_all,
            allow_seen=allow_seen,
            random_state=seed,
            n_jobs=n_jobs,
            progress=not quiet,
            checkpoint=kept,
        )
        files = write_to(
            result, results, anonymize=anonymize, title=f"Models on {study.data[0].resolve().stem}"
        )
    if as_json:
        tables = {"scores": result.table, "scores_by_task": result.tasks}
        records = {name: json_records(table) for name, table in tables.items()}
        facts = {"n_stimuli": len(result.data.stimuli), "settings": result.settings}
        show_json(records | facts | {"notes": result.notes, "files": files})
    else:
        show_scores(result)
        print(f"Scored on {len(result.data.stimuli):,} images. Open {files[0]} for the intervals.")


def _with_backbone(models: list[str], backbone: str) -> dict[str, Any]:
    """The models by name, with those opened that must be told their backbone."""
    from ..evaluation import name_models
    from ..models import load_model, needs_backbone

    def opened(model: str) -> Any:
        needy = model.lower().endswith(".npz") and needs_backbone(model)
        return load_model(model, backbone=backbone) if needy else model

    return {name: opened(model) for name, model in name_models(models).items()}


def _model_files(path: Path) -> list[Path]:
    """A file, or the maps in a folder and in its subfolders for tasks."""
    from ..data import IMAGE_SUFFIXES

    if not path.is_dir():
        return [path]
    files = *path.glob("*"), *path.glob("*/*")
    return [file for file in files if file.suffix.lower() in (*IMAGE_SUFFIXES, ".npy")]


def show_scores(result: "Evaluation") -> None:
    from ..plot import metric_name
    from ..report import SCORE_GROUPS, format_number, pivot

    scores = pivot(result.table)
    for group in ("maps", "paths"):
        metrics = [m for m in SCORE_GROUPS[group] if any(m in row for row in scores.values())]
        rows = [
            (name, *(format_number(row[m].value) if m in row else "–" for m in metrics))
            for name, row in scores.items()
        ]
        show_table(rows, ("Model", *map(metric_name, metrics)))
        print()
