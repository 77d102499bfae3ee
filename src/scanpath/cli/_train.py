"""scanpath train"""

import time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from .._errors import InputError
from ._options import Jobs, Json, Quiet, Seed, Study, reads_study
from ._output import make_folder, note, show_json, show_table
from ._splits import TRAINING_NAMES, VALIDATION_NAMES, ask_for_split, named_split

if TYPE_CHECKING:
    from ..data import GazeData


@reads_study
def train(
    study: Study,
    model: Annotated[
        str, Option("--model", "-m", metavar="NAME", help="irl, detector, or a rival such as judd.")
    ] = "irl",
    output: Annotated[Path, Option("--output", "-o", help="The model file.")] = Path("model.npz"),
    cell_size: Annotated[
        float | None, Option(help="IRL: grid step in degrees; 0.5 is faster.  [default: 0.25]")
    ] = None,
    n_actions: Annotated[int | None, Option(help="IRL: saccade clusters.  [default: 1000]")] = None,
    max_iter: Annotated[int | None, Option(help="IRL: most iterations.  [default: 50]")] = None,
    image_features: Annotated[
        bool | None, Option(help="IRL: use the image, or learn saccades alone.  [default: use]")
    ] = None,
    seed: Seed = 0,
    n_jobs: Jobs = None,
    as_json: Json = False,
    quiet: Quiet = False,
) -> None:
    """Fit a predictor, with weights for each task.

    A study with splits is trained on "train" and scored on "validation", unless --split is given.
    """
    from .._checks import check_choice
    from ..models._load import KINDS

    estimator = KINDS[check_choice("--model", model, KINDS)]()
    given = {
        "cell_size": cell_size,
        "n_actions": n_actions,
        "max_iter": max_iter,
        "image_features": image_features,
    }
    settings: dict[str, Any] = {name: value for name, value in given.items() if value is not None}
    for name in settings.keys() - estimator.get_params().keys():
        raise InputError(f"--{name.replace('_', '-')} does not apply to --model {model}.")
    if output.suffix.lower() != ".npz" or output.is_dir():
        raise InputError(f"--output must be a file whose name ends in .npz; got {output}.")
    data = study.read()
    training, validation = (data, None) if study.split else _divide(data)
    make_folder(output.parent)

    began = time.perf_counter()
    if "random_state" in estimator.get_params():
        settings["random_state"] = seed
    estimator.set_params(n_jobs=n_jobs, progress=not quiet, **settings)
    estimator.fit(training).save(output)
    result: dict[str, Any] = {
        "model": model,
        "file": output,
        "tasks": estimator.tasks_,
        "n_images": len(estimator.training_images_),
        "seconds": round(time.perf_counter() - began, 1),
        "validation_bits": None,
    }
    if validation is not None:
        try:
            result["validation_bits"] = estimator.score(validation)
        except InputError as error:
            note(f"Note: The model is saved, but cannot be scored on the validation split. {error}")
    if as_json:
        show_json(result)
        return
    rows = [
        ("Model", f"{model}, saved as {output}"),
        ("Tasks", ", ".join(estimator.tasks_)),
        ("Trained on", f"{result['n_images']:,} images in {result['seconds']} s"),
    ]
    if result["validation_bits"] is not None:
        rows.append(("Validation", f"{result['validation_bits']:.3f} bits per fixation"))
    show_table(rows)


def _divide(data: "GazeData") -> tuple["GazeData", "GazeData | None"]:
    """The training and validation splits, so that test images are never trained on unasked."""
    if not data.splits:
        return data, None
    training = named_split(data, TRAINING_NAMES)
    if training is None:
        raise ask_for_split(data, "train on")
    return training, named_split(data, VALIDATION_NAMES)
