"""Options that several commands share."""

import functools
import inspect
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from .._errors import InputError

if TYPE_CHECKING:
    from ..data import GazeData

Json = Annotated[bool, Option("--json", help="Print the result as JSON.")]
Quiet = Annotated[bool, Option("--quiet", "-q", help="Show no progress bars.")]
Jobs = Annotated[int | None, Option("--n-jobs", "-j", help="Threads.  [default: every core]")]
Seed = Annotated[int, Option(min=0, help="Seed for the random numbers.")]
Scale = Annotated[float, Option(help="Radius of a fitted AOI, in standard deviations.")]
Device = Annotated[str | None, Option(help="A torch device for deep features, such as cuda.")]
Folder = Annotated[Path, Option("--output", "-o", help="Folder for the results.")]
PixelsPerDegree = Annotated[
    float | None, Option(help="Viewing geometry.  [default: the longer side spans 30 degrees]")
]


def _only(what: str) -> Any:
    return Option(help=f"Use only this {what}. May be repeated.")


@dataclass
class Study:
    """Where a study is, how to read it, and which part to use."""

    data: Annotated[list[Path], Argument(help="A study folder, or tables of fixations.")]
    images: Annotated[Path | None, Option(help="Folder of the stimulus images.")] = None
    pixels_per_degree: PixelsPerDegree = None
    image_size: Annotated[
        str | None, Option(metavar="WxH", help="Stimulus size in pixels, such as 800x600.")
    ] = None
    column: Annotated[
        list[str] | None,
        Option(metavar="OURS=YOURS", help="Name a column, as in x=GazeX. May be repeated."),
    ] = None
    first_fixation: Annotated[
        str | None,
        Option(metavar="free|imposed", help="An imposed first fixation is never scored."),
    ] = None
    encoding: Annotated[str | None, Option(help="Text encoding.  [default: detected]")] = None
    split: Annotated[list[str] | None, _only("split")] = None
    stimulus: Annotated[list[str] | None, _only("stimulus")] = None
    subject: Annotated[list[str] | None, _only("observer")] = None
    task: Annotated[list[str] | None, _only("task")] = None

    def read(self) -> "GazeData":
        from ..io import read

        data = read(
            self.data if self.data[1:] else self.data[0],
            images=self.images,
            pixels_per_degree=self.pixels_per_degree,
            image_size=None if self.image_size is None else _parse_size(self.image_size),
            columns=dict(map(_parse_column, self.column)) if self.column else None,
            first_fixation=self.first_fixation,
            encoding=self.encoding,
        )
        names = ("split", "stimulus", "subject", "task")
        return data.select(**{name: getattr(self, name) or None for name in names})


def _parse_size(text: str) -> tuple[int, int]:
    if not (match := re.fullmatch(r"\s*(\d{1,9})\s*[x×, ]\s*(\d{1,9})\s*", text.lower())):
        raise InputError(f"--image-size must be WIDTHxHEIGHT, such as 800x600; got {text!r}.")
    return int(match[1]), int(match[2])


def _parse_column(text: str) -> tuple[str, str]:
    ours, equals, yours = text.partition("=")
    if not equals:
        raise InputError(f"--column must be OURS=YOURS, such as x=GazeX; got {text!r}.")
    return ours, yours


def reads_study(command: Callable[..., None]) -> Callable[..., None]:
    """Replace a command's first parameter, a `Study`, by the options that make one."""
    shared = inspect.signature(Study).parameters
    _, *own = inspect.signature(command).parameters.values()

    @functools.wraps(command)
    def run(**options: Any) -> None:
        command(Study(**{name: options.pop(name) for name in shared}), **options)

    parameters = [p.replace(kind=p.KEYWORD_ONLY) for p in (*own, *shared.values())]
    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run
