"""scanpath predict"""

import functools
import os
from collections import defaultdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from .._errors import InputError
from ._options import Backbone, Device, Folder, Jobs, Json, Overwrite, PixelsPerDegree, Quiet, Seed
from ._output import note, save_picture, show_json

if TYPE_CHECKING:
    from ..data import GazeData
    from ..models import Prediction

PICTURE_PATTERNS = ("*_saliency.png", "*_scanpaths.png")
_MAP_PATTERN = "*_saliency.npy"
_TABLE = "predicted_scanpaths.csv"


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
    backbone: Backbone = None,
    device: Device = None,
    seed: Seed = 0,
    n_jobs: Jobs = None,
    overwrite: Overwrite = False,
    as_json: Json = False,
    quiet: Quiet = False,
) -> None:
    """Predict where people will look in new images.

    Writes predicted_scanpaths.csv, and two pictures for each image.
    """
    import numpy as np
    import pandas as pd

    from .._execution import Execution
    from .._storage import ResultsFolder, safe_names
    from .._tables import write_csv
    from ..data import load_image
    from ..models import load_model

    sources = _image_files(images)
    stems = safe_names(source.stem for source in sources)
    patterns = [*PICTURE_PATTERNS] if pictures else []
    if maps:
        patterns.append(_MAP_PATTERN)
    results = ResultsFolder(
        output,
        "predict",
        [_TABLE, *(pattern.replace("*", stem) for stem in stems for pattern in patterns)],
        patterns=[*PICTURE_PATTERNS, _MAP_PATTERN],
        inputs=[*sources, model],
        overwrite=overwrite,
    )
    predictor = load_model(model, backbone=backbone, device=device).set_params(n_jobs=n_jobs)
    run = Execution(n_jobs, not quiet)
    for _ in run.map(lambda source: load_image(source).shape, sources):
        pass  # a damaged file is reported before any work is done

    rng, tables = np.random.default_rng(seed), []
    with results.staged() as folder, run.track("Predicting", len(sources)) as advance:
        files = [folder / _TABLE]
        for source, name, stem in zip(sources, _stimulus_names(sources), stems, strict=True):
            prediction = predictor.predict(source, pixels_per_degree=pixels_per_degree, task=task)
            scanpaths = prediction.sample(n_scanpaths, n_fixations, random_state=rng)
            tables.append(scanpaths.to_frame().assign(stimulus=name).dropna(axis=1, how="all"))
            if pictures:
                files += draw_prediction(prediction, scanpaths, folder, stem)
            if maps:
                files.append(folder / f"{stem}_saliency.npy")
                np.save(files[-1], prediction.saliency.astype(np.float32))
            advance(1)
        write_csv(pd.concat(tables), files[0])
    files = results.final(files)
    if as_json:
        show_json({"n_images": len(sources), "task": prediction.task, "files": files})
    else:
        print(f"Wrote {n_scanpaths * len(sources):,} scanpaths to {output}")


def _image_files(paths: list[Path]) -> list[Path]:
    """Each image once. Our own pictures count only if they are named, and nothing else is."""
    from .._checks import listing
    from .._storage import find_results
    from ..data import IMAGE_SUFFIXES

    files, results = [], find_results(paths)
    for path in paths:
        found = [path]
        if path.is_dir():
            visible = [file for file in sorted(path.iterdir()) if not file.name.startswith(".")]
            ours = find_results(visible)
            found = [f for f in visible if f.suffix.lower() in IMAGE_SUFFIXES and f not in ours]
            if not found and not (ours and len(paths) > 1):
                other = " other than scanpath's own" if ours else ""
                raise InputError(f"The folder {path} holds no images{other}.")
        files += found
    if not files:
        raise InputError(f"There are only scanpath's results in {listing(list(map(str, paths)))}.")
    if results and not results.issuperset(files):
        note(f"Note: Left out what scanpath wrote: {listing(sorted(map(str, results)))}.")
        files = [file for file in files if file not in results]
    return list({os.path.abspath(file): file for file in files}.values())


def _stimulus_names(sources: list[Path]) -> list[str]:
    """Each file's name, with only as many of its folders as tell it from its namesakes."""
    from .._storage import n_shared_parts

    paths = [Path(os.path.abspath(source)).parts for source in sources]
    namesakes = defaultdict(list)
    for parts in paths:
        namesakes[parts[-1]].append(parts)
    names: dict[tuple[str, ...], str] = {}
    for group in namesakes.values():
        n_shared, n_kept = n_shared_parts([parts[:-1] for parts in group]), 1
        while len({parts[n_shared:][-n_kept:] for parts in group}) < len(group):
            n_kept += 1
        names |= {parts: "/".join(parts[n_shared:][-n_kept:]) for parts in group}
    return [names[parts] for parts in paths]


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
        save_picture(
            folder / f"{stem}_{what}.png", stimulus, f"{title}: predicted {what}{remark}", draw
        )
        for what, draw in drawings.items()
    ]
