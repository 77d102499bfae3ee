"""scanpath predict"""

import functools
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from .._errors import InputError
from .._progress import track
from ._options import Device, Folder, Jobs, Json, PixelsPerDegree, Quiet, Seed
from ._output import make_folder, protect_inputs, save_picture, show_json

if TYPE_CHECKING:
    from ..data import GazeData
    from ..models import Prediction


def predict(
    images: Annotated[list[Path], Argument(help="Image files, or folders of them.")],
    model: Annotated[
        str, Option("--model", "-m", help="default, deep, or a file from `scanpath train`.")
    ] = "default",
    output: Folder = Path("scanpath-predict"),
    task: Annotated[str | None, Option(help="Needed if the model holds several.")] = None,
    pixels_per_degree: PixelsPerDegree = None,
    n_scanpaths: Annotated[int, Option(help="Per image; the first three are drawn.")] = 10,
    n_fixations: Annotated[int, Option(help="Per scanpath.")] = 10,
    pictures: Annotated[bool, Option(help="Draw the saliency and the scanpaths.")] = True,
    maps: Annotated[bool, Option(help="Save each saliency map as a .npy array.")] = False,
    device: Device = None,
    seed: Seed = 0,
    n_jobs: Jobs = None,
    as_json: Json = False,
    quiet: Quiet = False,
) -> None:
    """Predict where people will look in new images.

    Writes predicted_scanpaths.csv, and two pictures for each image.
    """
    import numpy as np
    import pandas as pd

    from .._parallel import parallel_map
    from ..data import load_image
    from ..io import atomic_path, safe_names, write_csv
    from ..models import load_model

    predictor = load_model(model, device=device).set_params(n_jobs=n_jobs)
    sources = _image_files(images)
    for _ in parallel_map(lambda source: load_image(source).shape, sources, n_jobs=n_jobs):
        pass  # a damaged file is reported before any work is done
    stems = safe_names(source.stem for source in sources)
    protect_inputs((path for stem in stems for path in _picture_paths(output, stem)), sources)
    repeated = len({source.name for source in sources}) < len(sources)
    make_folder(output)

    rng, tables, files = np.random.default_rng(seed), [], [output / "predicted_scanpaths.csv"]
    with track(not quiet, "Predicting", len(sources)) as advance:
        for source, stem in zip(sources, stems, strict=True):
            prediction = predictor.predict(source, pixels_per_degree=pixels_per_degree, task=task)
            scanpaths = prediction.sample(n_scanpaths, n_fixations, random_state=rng)
            name = str(source) if repeated else source.name
            tables.append(scanpaths.to_frame().assign(stimulus=name).dropna(axis=1, how="all"))
            if pictures:
                files += draw_prediction(prediction, scanpaths, output, stem)
            if maps:
                files.append(output / f"{stem}_saliency.npy")
                with atomic_path(files[-1]) as temporary:
                    np.save(temporary, prediction.saliency.astype(np.float32))
            advance(1)
    write_csv(pd.concat(tables), files[0])
    if as_json:
        show_json({"n_images": len(sources), "task": prediction.task, "files": files})
    else:
        print(f"Wrote {n_scanpaths * len(sources):,} scanpaths to {output}")


def _image_files(paths: list[Path]) -> list[Path]:
    from ..io._stimuli import IMAGE_SUFFIXES

    files = []
    for path in paths:
        found = [path]
        if path.is_dir():
            visible = (file for file in sorted(path.iterdir()) if not file.name.startswith("."))
            found = [file for file in visible if file.suffix.lower() in IMAGE_SUFFIXES]
            if not found:
                raise InputError(f"The folder {path} holds no images.")
        files += found
    return list(dict.fromkeys(files))


def _picture_paths(folder: Path, stem: str) -> tuple[Path, Path]:
    return folder / f"{stem}_saliency.png", folder / f"{stem}_scanpaths.png"


def draw_prediction(
    prediction: "Prediction", scanpaths: "GazeData", folder: Path, stem: str, remark: str = ""
) -> list[Path]:
    from .. import plot

    stimulus, title = prediction.stimulus, f"{prediction.stimulus.name}, {prediction.task}"
    drawings = {
        "saliency": functools.partial(plot.saliency, prediction),
        "scanpaths": functools.partial(plot.scanpaths, scanpaths),
    }
    return [
        save_picture(path, stimulus, f"{title}: predicted {what}{remark}", draw)
        for path, (what, draw) in zip(_picture_paths(folder, stem), drawings.items(), strict=True)
    ]
