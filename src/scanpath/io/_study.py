"""The parts of a study folder."""

import json
import os
from pathlib import Path
from typing import Any, NamedTuple

from .._checks import check_choice, check_int
from .._errors import InputError
from .._tables import TextFile
from ..data import FIRST_FIXATIONS, GazeData, Reading

FORMAT_VERSION = 1
FIXATIONS_FILE = "fixations.csv"
STIMULI_FILE = "stimuli.csv"
SETTINGS_FILE = "study.json"
IMAGES_FOLDER = "images"
OTHER_PARTS = (STIMULI_FILE, SETTINGS_FILE, IMAGES_FOLDER)


class Settings(NamedTuple):
    """What study.json holds. A study that we wrote remembers how it was first read."""

    first_fixation: str | None = None
    reading: Reading | None = None


def list_folder(folder: Path) -> list[tuple[str, Path]]:
    """A folder's entries, with their names in lower case."""
    try:
        return [(entry.name.lower(), entry) for entry in sorted(folder.iterdir())]
    except OSError as error:
        raise InputError(f"Cannot read {folder}: {error.strerror}.") from None


def find_parts(folder: Path) -> dict[str, Path]:
    return dict(list_folder(folder))


def is_written_part(path: Path) -> bool:
    """Whether this is a study folder with a study.json, as we write them, or a part of one."""
    folders = [path]
    if path.name in (FIXATIONS_FILE, *OTHER_PARTS):
        folders.append(path.parent)
    elif path.parent.name == IMAGES_FOLDER:
        folders.append(path.parent.parent)
    return any(
        all(os.path.isfile(folder / name) for name in (SETTINGS_FILE, FIXATIONS_FILE))
        for folder in folders
    )


def read_settings(path: Path) -> Settings:
    """Read study.json. Every entry is optional."""
    found = TextFile(path).json()
    if not isinstance(found, dict):
        raise InputError(f"{path} must hold a JSON object; got {type(found).__name__}.")
    version = check_int(f"{path}: format_version", found.get("format_version", FORMAT_VERSION))
    if version > FORMAT_VERSION:
        raise InputError(
            f"{path} has format version {version}, and this release reads up to "
            f"{FORMAT_VERSION}. Upgrade scanpath."
        )
    if (first := found.get("first_fixation")) is not None:
        check_choice(f"{path}: first_fixation", first, FIRST_FIXATIONS)
    if "format" not in found:
        return Settings(first)

    def entry(name: str, kind: type) -> Any:
        if not isinstance(value := found.get(name, kind()), kind):
            raise InputError(f"{path}: {name} must be a {kind.__name__}; got {str(value)[:100]}.")
        return value

    counts = entry("left_out", dict).items()
    reading = Reading(
        entry("format", str),
        entry("columns", dict),
        entry("rules", dict),
        {reason: check_int(f"{path}: left_out", count, low=0) for reason, count in counts},
        tuple(map(str, entry("stimuli_without_fixations", list))),
    )
    return Settings(first, reading)


def write_settings(data: GazeData, path: Path) -> None:
    """Write study.json."""
    settings = {"format_version": FORMAT_VERSION, "first_fixation": data.first_fixation}
    path.write_text(json.dumps(settings | data.reading._asdict(), indent=2) + "\n", "utf-8")
