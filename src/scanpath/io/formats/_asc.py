"""The ASC files of SR Research's EyeLink."""

import math
import re
from array import array
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from ..._errors import InputError, Option, warn
from ...data import BLINK, EVENTS, ONSET, SACCADE
from .._columns import Display, Role
from .._detection import detect, rough_pixels_per_degree
from .._options import Options
from ._format import (
    Export,
    File,
    Format,
    Parser,
    on_displays,
    register,
    split_events,
    table_of,
    vendor,
)

_TOGETHER_MS = 50  # images that load within this time make one display
_NUMBER = r"-?\d{1,9}(?:\.\d*)?"
_FIXATION, _OTHERS = "fixation", {"ESACC": SACCADE, "EBLINK": BLINK}
_OTHER = re.compile(r"\w+\s+([LR])" + r"\s+(\d{1,15}(?:\.\d*)?)" * 3 + r"\s")
_MESSAGE = re.compile(r"MSG\s+(\d+(?:\.\d*)?)\s+(?:(-?\d{1,9})\s+)?(.*)")
_COORDINATES = re.compile(r"(DISPLAY|GAZE)_COORDS[\s=]*" + r"[\s,]+".join([f"({_NUMBER})"] * 4))
_IMAGE = re.compile(r"!V\s+IMGLOAD\s+(FILL|CENTER|TOP_LEFT)\s+(.*)", re.IGNORECASE)


def _is_asc(file: File) -> bool:
    marks = r"^(\*\* CONVERTED FROM|EFIX\s+[LR]\s|MSG\s+\d+\s|START\s+\d)"
    return bool(re.search(marks, file.text.head, re.M))


class _Event(NamedTuple):
    line: int
    kind: str
    eye: str
    start: float
    end: float
    duration: float
    x: float = math.nan
    y: float = math.nan
    pupil: float = math.nan


class _Screen(NamedTuple):
    size: tuple[float, float] = (math.nan, math.nan)
    left: float = 0
    top: float = 0
    down: int = 1  # -1 if y points up

    def from_top_left(self, x: float, y: float) -> tuple[float, float]:
        return x - self.left, (y - self.top) * self.down


class _Image(NamedTuple):
    time: float
    name: str  # empty once the screen is cleared
    fills: bool = False
    box: tuple[float, ...] = ()  # left, top, anchor, and perhaps width and height


@dataclass
class _Trial:
    """A recording from START to END, or the part of one from a TRIALID on."""

    label: str | None = None
    inherited: dict[str, str] = field(default_factory=dict)
    variables: dict[str, str] = field(default_factory=dict)
    images: list[_Image] = field(default_factory=list)
    fixations: list[_Event] = field(default_factory=list)
    others: list[_Event] = field(default_factory=list)
    start: float | None = None
    screen: _Screen | None = None
    pixels_per_degree: float = math.nan


class _Lines:
    """Gathers trials from the lines that are not samples."""

    def __init__(self, source: str, options: Options, detects: bool) -> None:
        self.source, self.options, self.detects = source, options, detects
        self.trials = [_Trial()]
        self.screens: dict[str, _Screen] = {}
        self.labels: list[str] = []  # of the values in a TRIAL_VAR_DATA message
        self.eyes = "R"
        self.samples = array("d")
        self.recording = False
        self.announced: set[str] = set()  # the kinds of message that come before their trial

    def feed(self, number: int, line: str) -> None:
        words = line.split()
        if words[0] == "EFIX" and not self.detects:
            names = "start", "end", "duration", "x", "y", "pupil"
            values = [self.number(number, words, i, name) for i, name in enumerate(names, 2)]
            self.trials[-1].fixations.append(_Event(number, _FIXATION, words[1], *values))
        elif words[0] in _OTHERS and not self.detects:
            if found := _OTHER.match(line):
                times = map(float, found.groups()[1:])
                self.add_other(_Event(number, _OTHERS[words[0]], found[1], *times))
        elif words[0] == "START":
            self.flush(number)
            if (trial := self.trials[-1]).start is not None:
                self.trials.append(_Trial(None, trial.inherited | trial.variables))
            self.eyes = "".join(eye[0] for eye in ("LEFT", "RIGHT") if eye in words) or "R"
            self.begin(self.number(number, words, 1, "time"))
        elif words[0] == "END":
            if found := re.search(rf"RES\s+({_NUMBER})", line):
                self.trials[-1].pixels_per_degree = float(found[1]) or math.nan
            self.flush(number)
            self.recording = False
        elif words[0] == "EVENTS" and "HREF" in words:
            raise InputError(
                f"{self.source}, line {number}: events are in head-referenced (HREF) units, not "
                "screen pixels. Convert the EDF file again with gaze positions."
            )
        elif message := _MESSAGE.match(line):
            # An offset says how long before the message its event happened.
            self.message(number, float(message[1]) - int(message[2] or 0), message[3].strip())

    def add_other(self, event: _Event) -> None:
        """The tracker wraps each blink in a saccade, which the eye did not make."""
        others = self.trials[-1].others
        last = next((other for other in others[-4:][::-1] if other.eye == event.eye), None)
        if not (
            event.kind == SACCADE and last and last.kind == BLINK and last.start >= event.start
        ):
            others.append(event)

    def begin(self, time: float) -> None:
        self.trials[-1].start, self.recording = time, True
        self.trials[-1].screen = self.screen

    @property
    def screen(self) -> _Screen | None:
        return self.screens.get("GAZE") or self.screens.get("DISPLAY")

    def message(self, number: int, time: float, text: str) -> None:
        trial = self.trials[-1]
        if text.startswith("TRIALID"):
            label = text[7:].strip()
            ended = trial.start is not None and not self.recording
            if ended or (self.recording and trial.label not in (None, label)):
                self.flush(number)
                self.trials.append(_Trial())
                if self.recording:
                    self.begin(time)
            elif trial.label is not None and not self.recording:  # it was never recorded
                self.trials[-1] = _Trial()
            self.trials[-1].label = label
        elif found := _COORDINATES.match(text):
            left, top, right, bottom = map(float, found.groups()[1:])
            width, height = right - left, abs(bottom - top)
            # The last pixel is named, but some programs give the size.
            extra = 0 if width % 2 == 0 == height % 2 else 1
            if width > 0 and height > 0:
                size = width + extra, height + extra
                self.screens[found[1]] = _Screen(size, left, top, 1 if bottom > top else -1)
        elif found := re.match(r"(?:!V\s+)?TRIAL_VAR_LABELS\s(.*)", text):
            self.labels = found[1].split()
        elif found := re.match(r"(?:!V\s+)?TRIAL_VAR_DATA\s(.*)", text):
            self.list_variables([v.strip('"') for v in re.findall(r'"[^"]*"|\S+', found[1])])
        elif found := re.match(r"!V\s+TRIAL_VAR\s+([^\s=,]+)[\s=,]*(.*)", text):
            self.described(found[1]).variables[found[1]] = found[2]
        elif found := _IMAGE.match(text):
            self.described("!V IMGLOAD").images.append(_image(time, found[1].upper(), found[2]))
        elif self.recording and re.match(r"!V\s+CLEAR", text):
            trial.images.append(_Image(time, ""))

    def list_variables(self, values: list[str]) -> None:
        if len(values) == len(self.labels):
            self.described("DATA").variables |= dict(zip(self.labels, values, strict=True))
        elif self.labels:
            warn(
                f"{self.source}: some TRIAL_VAR_DATA messages do not have one value for each of "
                "TRIAL_VAR_LABELS, so those trials' variables are blank. Give them with "
                + Option("design")
                + ".",
                stacklevel=1,
            )

    def described(self, kind: str) -> _Trial:
        """The trial that a message outside a recording is about: the last one, or the next."""
        trial = self.trials[-1]
        if trial.start is None and trial.label is None:
            self.announced.add(kind)
        elif kind in self.announced and trial.start is not None and not self.recording:
            self.trials.append(_Trial())
        return self.trials[-1]

    def number(self, line: int, words: list[str], position: int, name: str) -> float:
        try:
            value = math.nan if words[position] == "." else float(words[position])
            if math.isfinite(value) or (words[position] == "." and name in ("x", "y", "pupil")):
                return value
        except (IndexError, ValueError):
            pass
        found = repr(words[position][:60]) if position < len(words) else "the end of the line"
        raise InputError(
            f"{self.source}, line {line}, column {name!r}: must be a number; got {found}."
        )

    def sample(self, number: int, line: str) -> None:
        words = line.split()
        x = 4 if self.eyes == "LR" and self.options.eye != "left" else 1
        for position, name in (0, "time"), (x, "x"), (x + 1, "y"):
            self.samples.append(self.number(number, words, position, name))
        pupil = "".join(words[x + 2 : x + 3])
        self.samples.append(float(pupil) if re.fullmatch(_NUMBER, pupil) else math.nan)

    def flush(self, number: int) -> None:
        """Find the events in the samples so far."""
        if self.samples:
            trial, samples = self.trials[-1], np.reshape(self.samples, (-1, 4))
            times, points = samples[:, 0], samples[:, 1:3]
            geometry = rough_pixels_per_degree(self.options, points, trial.pixels_per_degree)
            found = detect(times, points, np.zeros(len(times), np.intp), geometry)
            means = found.means(samples[:, 1:])
            for start, length, mean in zip(times[found.rows], found.durations, means, strict=True):
                event = _Event(number, _FIXATION, "R", start, start + length, length, *mean)
                trial.fixations.append(event)
            for row, delay, kind, length in zip(*found.others, strict=True):
                start = times[row] + delay
                trial.others.append(_Event(number, kind, "R", start, start + length, length))
            self.samples = array("d")


def _image(time: float, kind: str, text: str) -> _Image:
    if kind == "FILL":
        return _Image(time, text, fills=True)
    words = text.split()  # a path may hold spaces
    for count in 4, 2:
        if len(words) > count and all(re.fullmatch(_NUMBER, word) for word in words[-count:]):
            x, y, *size = map(float, words[-count:])
            box = x, y, 0.5 * (kind == "CENTER"), *(size if min(size, default=0) >= 1 else ())
            return _Image(time, " ".join(words[:-count]), box=box)
    return _Image(time, text)


def _displays(trial: _Trial, last_start: float) -> list[_Image]:
    """What was on the screen in turn. Several images at once are named together."""
    displays: list[_Image] = []
    for image in sorted(trial.images, key=lambda image: image.time):
        if displays and image.time - displays[-1].time < _TOGETHER_MS:
            under = displays.pop()
            if under.name and image.name and under.name != image.name and not image.fills:
                image = _Image(image.time, f"{_base(under.name)} + {_base(image.name)}", True)
        if not displays or displays[-1][1:] != image[1:]:
            displays.append(image)
    shown = [display for display in displays if display.name]
    if len(shown) == 1 and shown[0].time > last_start:  # logged after the trial, not at its onset
        return [shown[0]._replace(time=-math.inf)]
    return displays if shown else []


def _base(path: str) -> str:
    return re.split(r"[/\\]", path)[-1]


def _read_asc(file: File, options: Options) -> Export:
    """A row for each EFIX line, or for each fixation in the samples of a file that has none."""
    for detects in [False, True] if options.samples is None else [options.samples]:
        parser, number = _Lines(str(file.path), options, detects), 0
        with file.text.open() as lines:
            for number, line in enumerate(lines, 1):
                if line[0] in "EMS":
                    parser.feed(number, line)
                elif detects and parser.recording and line[0].isdigit():
                    parser.sample(number, line)
        parser.flush(number)
        if any(trial.fixations for trial in parser.trials):
            trials = [t for t in parser.trials if t.fixations or t.start is not None]
            return _export(trials, parser)
    raise InputError(f"{file.path} has no EFIX lines, and no samples that make a fixation.")


def _export(trials: list[_Trial], parser: _Lines) -> Export:
    labels = [trial.label for trial in trials if trial.fixations]
    labelled = all(labels) and len(set(labels)) == len(labels)
    variables = {name: None for trial in trials for name in (*trial.inherited, *trial.variables)}
    paths = {image.name for trial in trials for image in trial.images}
    distinct = len(set(map(_base, paths))) == len(paths)
    parts: dict[str, list[Any]] = defaultdict(list)
    lines: list[int] = []
    for count, trial in enumerate(trials, 1):
        if not trial.fixations:  # it still counts, or a design sheet's rows would shift
            continue
        events, n_fixations = trial.fixations + trial.others, len(trial.fixations)
        starts, ends = np.array([(event.start, event.end) for event in events]).T
        displays = _displays(trial, starts[:n_fixations].max())
        began = starts[:n_fixations].min() if trial.start is None else trial.start
        screen = trial.screen or parser.screen or _Screen()
        pictures = parser.screens.get("DISPLAY", screen)
        placed = any(display.box for display in displays) and not parser.options.placement
        if placed and abs(np.subtract(pictures.size, screen.size)).max() > 2:
            raise InputError(
                "{}: GAZE_COORDS gives a screen of {:g}x{:g} and DISPLAY_COORDS one of {:g}x{:g}, "
                "so the images' places are unclear. Give them with ".format(
                    parser.source, *screen.size, *pictures.size
                )
                + Option("placement")
                + "."
            )
        onsets = np.array([display.time for display in displays])
        rows, shows = on_displays(starts, ends, onsets, [bool(d.name) for d in displays])
        for row, shown in zip(rows, shows, strict=True):
            line, kind, eye, start, _, duration, x, y, pupil = events[row]
            image = displays[shown] if shown >= 0 else _Image(began, "")
            if not parser.options.origin:
                x, y = screen.from_top_left(x, y)
            box = image.box and (*pictures.from_top_left(*image.box[:2]), *image.box[2:])
            box = (0, 0, 0, *screen.size) if image.fills else box
            display = *(*box, *[math.nan] * 7)[:7], *screen.size, trial.pixels_per_degree
            cells = {
                "!V IMGLOAD": _base(image.name) if distinct else image.name,
                "TRIALID or START": trial.label if labelled else str(count),
                "EFIX eye": eye,
                "EFIX start": start - max(image.time, began) if start >= began else 0.0,
                "EFIX duration": duration,
                "EFIX x": x,
                "EFIX y": y,
                "EFIX pupil": pupil,
                "EFIX kind": kind,
                **{f"!V {key.name}": value for key, value in zip(Display, display, strict=True)},
                **{n: trial.variables.get(n, trial.inherited.get(n, "")) for n in variables},
            }
            if not labelled and any(labels):
                cells["TRIALID"] = trial.label or ""
            for name, value in cells.items():
                parts[name].append(value)
            lines.append(line)
    images = zip(parts["!V IMGLOAD"], parts["EFIX kind"], strict=True)
    if not any(name for name, kind in images if kind == _FIXATION):
        del parts["!V IMGLOAD"]
    table = table_of(ASC.layout, parts, parser.options, parser.source, lambda i: f"line {lines[i]}")
    others = split_events(table, Role.KIND, _FIXATION, {kind: kind for kind in EVENTS})
    image_paths = {_base(path): path for path in paths if distinct}
    return Export(table, others, detected=parser.detects, image_paths=image_paths)


ASC = Format(
    vendor(
        "EyeLink ASC",
        {
            "stimulus": "!V IMGLOAD",
            "subject": (),  # a recording is one person, whatever its variables say
            "trial": "TRIALID or START",
            "x": "EFIX x",
            "y": "EFIX y",
            "duration_ms": "EFIX duration",
            Role.EYE: "EFIX eye",
            ONSET: "EFIX start",
            Role.PUPIL: "EFIX pupil",
            Role.KIND: "EFIX kind",
            **{name: f"!V {name.name}" for name in Display},
        },
    ),
    parser=Parser(_is_asc, _read_asc, (".asc",)),
    trials_differ=True,
)
register(ASC)
