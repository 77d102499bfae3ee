"""The record of how a study was read."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from typing import Any, NamedTuple

NO_POSITION = "without a position"


class Reading(NamedTuple):
    """How a study was read. Selections carry their study's record.

    Attributes
    ----------
    format : str
        The kind of file, such as "EyeLink ASC".
    columns : mapping
        From our names to the file's.
    rules : mapping
        The conversions and cleaning rules that were applied.
    left_out : mapping
        The number of rows that were left out, by reason.
    stimuli_without_fixations : tuple of str
        Those that the study lists or has images of, but on which nothing was recorded.
    guesses : tuple of str
        A sentence for each thing that neither the files nor the arguments settled.
    n_outside_window : int
        The number of scanpaths that `GazeData.window` dropped because nothing was left of them.
    """

    format: str = "arrays"
    columns: Mapping[str, str] = {}
    rules: Mapping[str, Any] = {}
    left_out: Mapping[str, int] = {}
    stimuli_without_fixations: tuple[str, ...] = ()
    guesses: tuple[str, ...] = ()
    n_outside_window: int = 0


def join_readings(readings: Iterable[Reading], stimuli: Collection[str]) -> Reading:
    """The record of several parts, which together have fixations on `stimuli`."""
    # Selections of one study share its record, which must count once.
    records = list({id(record): record for record in readings}.values())
    unseen = {name for record in records for name in record.stimuli_without_fixations}
    return Reading(
        ", ".join(dict.fromkeys(record.format for record in records)),
        records[0].columns,
        {name: rule for record in records for name, rule in record.rules.items()},
        dict(sum((Counter(record.left_out) for record in records), Counter())),
        tuple(sorted(unseen.difference(stimuli))),
        tuple(dict.fromkeys(guess for record in records for guess in record.guesses)),
        sum(record.n_outside_window for record in records),
    )
