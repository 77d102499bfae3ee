"""scanpath train"""

import dataclasses
import time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from .._errors import InputError
from ._options import (
    Checkpoint,
    Device,
    Jobs,
    Json,
    Overwrite,
    Quiet,
    Seed,
    Study,
    on_scheduler,
    reads_study,
)
from ._output import checkpoint_folder, note, show_json, show_table

if TYPE_CHECKING:
    from ..data import GazeData
    from ..models import GazePredictor


@on_scheduler
@reads_study
def train(
    study: Study,
    model: Annotated[
        str,
        Option(
            "--model", "-m", metavar="NAME", help="gaze, irl, detector, or a rival such as judd."
        ),
    ] = "gaze",
    output: Annotated[Path, Option("--output", "-o", help="The model file.")] = Path("model.npz"),
    features: Annotated[
        str | None, Option(metavar="classic|deep", help="Gaze: image features.  [default: classic]")
    ] = None,
    backbone: Annotated[
        str | None, Option(help="Gaze: another model name or folder for deep features.")
    ] = None,
    init: Annotated[
        str | None,
        Option(
            metavar="FILE|none", help="Gaze: weights to start from.  [default: the shipped ones]"
        ),
    ] = None,
    mirror: Annotated[
        bool | None,
        Option(help="Gaze: train on mirror images too; not for text.  [default: mirror]"),
    ] = None,
    device: Device = None,
    cell_size: Annotated[
        float | None, Option(help="IRL: grid step in degrees; 0.5 is faster.  [default: 0.25]")
    ] = None,
    n_actions: Annotated[int | None, Option(help="IRL: saccade clusters.  [default: 1000]")] = None,
    max_iter: Annotated[int | None, Option(help="IRL: most iterations.  [default: 50]")] = None,
    image_features: Annotated[
        bool | None, Option(help="IRL: use the image, or learn saccades alone.  [default: use]")
    ] = None,
    seed: Seed = 0,
    checkpoint: Checkpoint = None,
    n_jobs: Jobs = None,
    overwrite: Overwrite = False,
    as_json: Json = False,
    quiet: Quiet = False,
) -> None:
    """Fit a predictor, with weights for each task.

    A study with splits is trained on "train" and scored on "validation", unless --split is given.
    """
    from .._checks import listing
    from .._storage import Output
    from ..data import split_for_training
    from ..models import KINDS, DeepFeatures, GazePredictor

    if model not in KINDS:
        raise InputError(f"--model must be one of {listing(KINDS, most=20)}; got {model!r}.")
    estimator = KINDS[model]()
    if backbone is not None and features not in (None, "deep"):
        raise InputError(f"--backbone needs --features deep; got {features!r}.")
    given = {
        "features": features if backbone is None else DeepFeatures(backbone),
        "init": init,
        "mirror": mirror,
        "device": device,
        "cell_size": cell_size,
        "n_actions": n_actions,
        "max_iter": max_iter,
        "image_features": image_features,
    }
    settings: dict[str, Any] = {name: value for name, value in given.items() if value is not None}
    for name in settings.keys() - estimator.get_params().keys():
        raise InputError(f"--{name.replace('_', '-')} does not apply to --model {model}.")
    if init is not None and init.lower() == "none":
        settings["init"] = None
    if output.suffix.lower() != ".npz" or output.is_dir():
        raise InputError(f"--output must be a file whose name ends in .npz; got {output}.")
    picture = output.with_name(f"{output.stem}_learned.png")
    files = Output(
        output.parent, [output.name, picture.name], inputs=study.files(init), overwrite=overwrite
    )
    data = dataclasses.replace(study, split=None).read()
    training, validation = split_for_training(data, split=study.split or None)

    began = time.perf_counter()
    if "random_state" in estimator.get_params():
        settings["random_state"] = seed
    estimator.set_params(n_jobs=n_jobs, progress=not quiet, **settings)
    with checkpoint_folder(checkpoint, output.with_suffix(".checkpoint")) as kept:
        estimator.fit(training, checkpoint=kept)
        seconds = round(time.perf_counter() - began, 1)
        with files.staged() as folder:
            estimator.save(folder / output.name)
            if isinstance(estimator, GazePredictor):
                _draw_learned(estimator, training, folder / picture.name)
    result: dict[str, Any] = {
        "model": model,
        "file": output,
        "tasks": estimator.tasks_,
        "n_images": sum(
            stimulus.image is not None or not estimator.needs_images
            for stimulus in training.stimuli.values()
        ),
        "seconds": seconds,
        "validation_bits": None,
    }
    if isinstance(estimator, GazePredictor):
        result["picture"] = picture
    if validation is not None:
        try:
            result["validation_bits"] = estimator.validate(validation)
        except InputError as error:
            note(
                "Note: The model is saved, but cannot be scored on the validation split. "
                + error.message
            )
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
    if "picture" in result:
        rows.append(("What it learned", result["picture"]))
    show_table(rows)


def _draw_learned(model: "GazePredictor", data: "GazeData", path: Path) -> None:
    from .. import plot

    task = model.tasks_[0]
    stimulus = next(s for s in data.select(task=task).stimuli.values() if s.image is not None)
    plot.learned(model, stimulus, task=task).savefig(path)
