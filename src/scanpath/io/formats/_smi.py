"""SMI's BeGaze: event files that mix several tables, and table exports."""

from enum import Enum

import numpy as np

from ..._tables import Table, by_group
from ...data import BLINK, ONSET, SACCADE
from .._columns import Role
from .._options import Options
from .._stimuli import IMAGE_NAME
from ._format import Export, Format, on_displays, register, split_events, vendor

_MEDIA = rf"{IMAGE_NAME}|.+\.(rtf|pdf|html?|avi|wmv|mp4|mpe?g|mov)"
_Column = Enum("_Column", "END")
_KINDS = {SACCADE: "saccade.*", BLINK: "blink.*"}


def _events(table: Table, options: Options) -> Export:
    if "subject" not in table and (subject := table.preamble.get("subject")):
        table["subject"] = subject
    # A message's text stands in the column of an event's end.
    shows = table.matches(_Column.END, rf"#\s*message:\s*({_MEDIA})")
    messages = table.part(shows)
    table.keep(table.matches(Role.KIND, "(fixation|saccade|blink).*"))
    table[Role.EYE] = [kind[-1:] for kind in table.names(Role.KIND)]
    others = split_events(table, Role.KIND, "fixation.*", _KINDS)
    # The further columns of a saccade are not those that the header names.
    for name in "stimulus", "x", "y":
        del others[name]
    for name in table.find("avgpupilsizex")[:1]:
        table.adopt(name, Role.PUPIL)

    if "stimulus" in table and not table.matches("stimulus", "-?").all():
        return Export(table, others)
    del table["stimulus"]
    if len(messages):
        _follow_messages(table, others, messages)
    elif stimulus := table.preamble.get("stimulus"):
        table["stimulus"] = stimulus
    return Export(table, others)


def _follow_messages(fixations: Table, others: Table, messages: Table) -> None:
    """Give each event the stimulus that was named last, and its onset from then."""
    messages.keep(messages.numbers(Role.TIME).argsort())
    names = np.array(
        [text.partition(":")[2].strip() for text in messages.names(_Column.END)] + [""]
    )
    onsets = messages.numbers(Role.TIME)
    for table in fixations, others:
        rows, shown = on_displays(
            table.numbers(Role.TIME), table.numbers(_Column.END), onsets, True
        )
        table.keep(rows)
        since, trials = table.numbers(Role.TIME) - onsets[shown], table.groups("trial")
        # A stimulus ends with the trial of the first event that begins on it.
        shown[trials > by_group(np.where(since >= 0, trials, np.inf), shown, "min")] = -1
        table["stimulus"] = names[shown]
        table[ONSET] = np.where(shown < 0, 0, since) / 1000


def _table(table: Table, options: Options) -> Export:
    for name in table.find("(fixation|visualintake)averagepupil(diameter|sizex).*")[-1:]:
        table.adopt(name, Role.PUPIL)
    if Role.KIND not in table:
        return Export(table)
    return Export(table, split_events(table, Role.KIND, "fixation|visual intake", _KINDS))


register(
    Format(
        vendor(
            "SMI BeGaze events",
            {
                Role.KIND: "Event Type",
                "trial": "Trial",
                "index": "Number",
                Role.TIME: "Start",
                _Column.END: "End",
                "duration_ms": "Duration",
                "x": "Location X",
                "y": "Location Y",
                "stimulus": "Image",
            },
            markers=("eventtype", "trial", "number", "locationx"),
            rows="fixation|saccade|blink|userevent",
            whole_rows="fixation",
        ),
        _events,
        duration_unit=0.001,
        trials_differ=True,
    ),
    Format(
        vendor(
            "SMI BeGaze table",
            {
                "subject": "Participant",
                "trial": "Trial",
                "stimulus": "Stimulus",
                Role.KIND: "Category",
                Role.EYE: "Eye L/R",
                ONSET: "Event Start Trial Time",
                "duration_ms": ("Event Duration", "Fixation Duration"),
                "x": ("Fixation Position X [px]", "Visual Intake Position X [px]"),
                "y": ("Fixation Position Y [px]", "Visual Intake Position Y [px]"),
            },
            markers=("event(durationms|starttrialtimems)", "category|.*positionxpx"),
            ignored="saccade|mouse|scroll|annotation|port|content|index|color|export|event",
        ),
        _table,
        trials_differ=True,
    ),
)
