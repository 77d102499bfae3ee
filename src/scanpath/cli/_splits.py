"""Finding a study's splits under their usual names."""

from typing import TYPE_CHECKING

from .._errors import InputError

if TYPE_CHECKING:
    from ..data import GazeData

TRAINING_NAMES = ("train", "training")
VALIDATION_NAMES = ("validation", "valid", "val", "dev")
TEST_NAMES = ("test", "testing")


def named_split(data: "GazeData", names: tuple[str, ...]) -> "GazeData | None":
    found = [split for split in data.splits if split.lower() in names]
    return data.select(split=found) if found else None


def ask_for_split(data: "GazeData", purpose: str) -> InputError:
    from .._checks import listing

    return InputError(f"Say which split to {purpose} with --split: {listing(data.splits)}.")
