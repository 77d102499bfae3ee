"""SMI's BeGaze: event files that mix several tables, and table exports."""

import numpy as np

from ..._tables import Table, by_group
from .._options import Options
from .._stimuli import IMAGE_NAME
from ._format import Format, on_displays, vendor

_MEDIA = rf"{IMAGE_NAME}|.+\.(rtf|pdf|html?|avi|wmv|mp4|mpe?g|mov)"


def _events(table: Table, options: Options) -> None:
    if "subject" not in table and (subject := table.preamble.get("subject")):
        table["subject"] = subject
    fixations = table.matches("@kind", "fixation.*")
    # A message's text stands in the column of a fixation's end.
    shows = ~fixations & table.matches("@end", rf"#\s*message:\s*({_MEDIA})")
    texts = np.asarray(table.names("@end"))[shows]
    names = np.array([text.partition(":")[2].strip() for text in texts] + [""], dtype=object)
    table.keep(fixations | shows)
    onsets = table.numbers("@time")[shows[fixations | shows]]
    table.keep(table.matches("@kind", "fixation.*"))
    table["@eye"] = table.names("@kind").map(lambda kind: kind[-1:], na_action="ignore")

    if "stimulus" in table and not table.matches("stimulus", "-?").all():
        return
    del table["stimulus"]
    if len(onsets):
        order = np.append(onsets.argsort(), -1)
        names, onsets = names[order], onsets[order[:-1]]
        rows, shown = on_displays(table.numbers("@time"), table.numbers("@end"), onsets, True)
        table.keep(rows)
        since, trials = table.numbers("@time") - onsets[shown], table.groups("trial")
        # A stimulus ends with the trial of the first fixation that begins on it.
        shown[trials > by_group(np.where(since >= 0, trials, np.inf), shown, "min")] = -1
        table["stimulus"] = names[shown]
        table["@onset"] = np.where(shown < 0, 0, since) / 1000
    elif stimulus := table.preamble.get("stimulus"):
        table["stimulus"] = stimulus


def _table(table: Table, options: Options) -> None:
    if "@kind" in table:
        table.keep(table.matches("@kind", "fixation|visual intake"))


SMI = (
    Format(
        vendor(
            "SMI BeGaze events",
            {
                "@kind": "Event Type",
                "trial": "Trial",
                "index": "Number",
                "@time": "Start",
                "@end": "End",
                "duration_ms": "Duration",
                "x": "Location X",
                "y": "Location Y",
                "stimulus": "Image",
            },
            markers=("eventtype", "trial", "number", "locationx"),
            rows="fixation|userevent",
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
                "@kind": "Category",
                "@eye": "Eye L/R",
                "@onset": "Event Start Trial Time",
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
