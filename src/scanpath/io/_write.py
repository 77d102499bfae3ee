"""Writing tables and study folders."""

import shutil
from collections.abc import Collection, Iterable
from pathlib import Path

import pandas as pd
from PIL import Image

from .._storage import Output, StudyFolder, safe_names
from .._tables import write_csv
from .._types import PathLike
from ..data import IMAGE_SUFFIXES, ONSET, GazeData, Stimulus, check_data, load_image
from ._columns import STIMULI
from ._study import (
    EVENTS_FILE,
    FIXATIONS_FILE,
    IMAGES_FOLDER,
    LOST_TRIALS_FILE,
    SETTINGS_FILE,
    STIMULI_FILE,
    STUDY_FILES,
    write_settings,
)


def write_study(data: GazeData, folder: PathLike, *, overwrite: bool = False) -> None:
    """Write a study folder, images included, from which `read` gives the same data.

    Parameters
    ----------
    data : GazeData
        The scanpaths, with their events and lost trials.
    folder : path
        The study is written whole or not at all. Other files in the folder are left alone.
    overwrite : bool
        Replace a study that is there, and any files that have the names of the new one's.
    """
    write_study_to(data, study_output(folder, image_files(check_data(data)), overwrite))


def image_files(data: GazeData) -> list[Path]:
    return [s.image for s in data.stimuli.values() if isinstance(s.image, Path)]


def study_output(folder: PathLike, inputs: Iterable[PathLike], overwrite: bool) -> Output:
    patterns = [f"{IMAGES_FOLDER}/*"]
    return StudyFolder(
        folder, "convert", STUDY_FILES, patterns=patterns, inputs=inputs, overwrite=overwrite
    )


def write_study_to(data: GazeData, output: Output) -> None:
    with output.staged() as temporary:
        frame = data.to_frame()
        frame = frame if frame[ONSET].notna().any() else frame.drop(columns=ONSET)
        write_csv(frame, temporary / FIXATIONS_FILE)
        for name, table in (EVENTS_FILE, data.events), (LOST_TRIALS_FILE, data.lost_trials):
            if len(table):
                write_csv(table, temporary / name)
        stimuli = data.stimuli.values()
        files = _write_images(stimuli, temporary / IMAGES_FOLDER)
        fields = [name for name in STIMULI.synonyms if name not in ("stimulus", "image_file")]
        sheet = pd.DataFrame(
            {"stimulus": s.name}
            | {name: getattr(s, name) for name in fields}
            | {"image_file": files.get(s.name)}
            for s in stimuli
        )
        write_csv(sheet, temporary / STIMULI_FILE)
        write_settings(data, temporary / SETTINGS_FILE)


def _write_images(stimuli: Collection[Stimulus], folder: Path) -> dict[str, str]:
    """Copy or save each image, and return the files' names by stimulus."""
    images = {s.name: s.image for s in stimuli if s.image is not None}
    stems = (Path(name).stem if name.lower().endswith(IMAGE_SUFFIXES) else name for name in images)
    files = {}
    for (name, image), stem in zip(images.items(), safe_names(stems), strict=True):
        folder.mkdir(exist_ok=True)
        if isinstance(image, Path) and image.suffix.lower() in IMAGE_SUFFIXES and image.is_file():
            files[name] = stem + image.suffix
            shutil.copyfile(image, folder / files[name])
        else:
            files[name] = f"{stem}.png"
            Image.fromarray(load_image(image)).save(folder / files[name])
    return files
