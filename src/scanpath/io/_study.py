"""The parts of a study folder."""

import json
from pathlib import Path
from typing import Any, NamedTuple

from .._checks import check_choice, check_int, listing
from .._errors import InputError
from ..data import GazeData, LeftOut
from ..data._gaze import FIRST_FIXATIONS
from ._delimited import read_text

FORMAT_VERSION = 1
FIXATIONS_FILE = "fixations.csv"
STIMULI_FILE = "stimuli.csv"
SETTINGS_FILE = "study.json"
IMAGES_FOLDER = "images"


class Settings(NamedTuple):
    """What study.json holds."""

    first_fixation: str = "free"
    left_out: LeftOut = LeftOut()


def find_parts(folder: Path) -> dict[str, Path]:
    """A study folder's entries by their names in lower case."""
    try:
        entries = sorted(folder.iterdir())
    except OSError as error:
        raise InputError(f"Cannot read {folder}: {error.strerror}.") from None
    parts = {entry.name.lower(): entry for entry in entries}
    if FIXATIONS_FILE not in parts:
        held = listing([entry.name for entry in entries]) or "nothing"
        raise InputError(
            f"A study folder must hold {FIXATIONS_FILE}; {folder} holds {held}. To read other "
            "tables, pass a file or a list of files."
        )
    return parts


def read_settings(path: Path) -> Settings:
    """Read study.json. Every entry is optional."""
    try:
        found: Any = json.loads(read_text(path))
    except (json.JSONDecodeError, RecursionError) as error:
        raise InputError(f"{path} is not valid JSON: {error}.") from None
    if not isinstance(found, dict):
        raise InputError(f"{path} must hold a JSON object; got {type(found).__name__}.")
    version = check_int(f"{path}: format_version", found.get("format_version", FORMAT_VERSION))
    if version > FORMAT_VERSION:
        raise InputError(
            f"{path} has format version {version}, and this release reads up to "
            f"{FORMAT_VERSION}. Upgrade scanpath."
        )
    first = found.get("first_fixation", "free")
    rows = found.get("rows_without_position", 0)
    unseen = found.get("stimuli_without_fixations", [])
    if not isinstance(unseen, list):
        raise InputError(f"{path}: stimuli_without_fixations must be a list; got {unseen!r}.")
    return Settings(
        check_choice(f"{path}: first_fixation", first, FIRST_FIXATIONS),
        LeftOut(check_int(f"{path}: rows_without_position", rows, low=0), tuple(map(str, unseen))),
    )


def write_settings(data: GazeData, path: Path) -> None:
    """Write study.json."""
    settings = {"format_version": FORMAT_VERSION, "first_fixation": data.first_fixation}
    path.write_text(json.dumps(settings | data.left_out._asdict(), indent=2) + "\n", "utf-8")
