"""A study written as an eye tracker would have, to practise on."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image

from .._storage import atomic_path
from .._tables import write_csv
from ..data import GazeData, only_stimulus

_SCREEN = np.array([1024, 768])
_SACCADE_MS = 30


def export_names(data: GazeData) -> list[str]:
    """The files that `write_exports` writes."""
    exports = (f"exports/{_participant(i)}.asc" for i in range(len(data.subjects)))
    return ["design.csv", *exports, *(f"pictures/{name}" for name in data.stimuli)]


def write_exports(data: GazeData, folder: Path) -> None:
    """Write a simulated study as EyeLink ASC files, a folder of pictures and a design sheet."""
    for name, stimulus in data.stimuli.items():
        with atomic_path(folder / "pictures" / name) as temporary:
            Image.fromarray(stimulus.load_image()).save(temporary, compress_level=1)
    design = []
    for number, (_, own) in enumerate(data.groupby("subject")):
        design.append({"participant": _participant(number), "task": own.tasks[0]})
        with atomic_path(folder / "exports" / f"{_participant(number)}.asc") as temporary:
            temporary.write_text("".join(f"{line}\n" for line in _lines(own)))
    write_csv(pd.DataFrame(design), folder / "design.csv")


def _participant(position: int) -> str:
    return f"p{position + 1:02}"


def _lines(data: GazeData) -> Iterator[str]:
    yield "** Simulated by scanpath. No person was recorded."
    yield "MSG 0 DISPLAY_COORDS 0 0 {} {}".format(*(_SCREEN - 1))
    time = 1000
    for trial in range(len(data)):
        view = data.take(trial)
        stimulus = only_stimulus(view)
        yield f"MSG {time} TRIALID {trial + 1}\nSTART {time} RIGHT EVENTS"
        yield "MSG {} !V IMGLOAD CENTER {} {} {}".format(time, stimulus.name, *_SCREEN // 2)
        for *point, duration in view.paths(durations=True)[0]:
            x, y = point + (_SCREEN - stimulus.size) / 2
            start, time = time + _SACCADE_MS, time + _SACCADE_MS + int(duration)
            yield f"EFIX R {start} {time} {int(duration)} {x:.1f} {y:.1f} 900"
        yield f"END {time} EVENTS"
        time += 1000
