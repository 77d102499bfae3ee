"""scanpath aoi"""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from .._errors import InputError
from ._options import (
    Anonymize,
    Checkpoint,
    Folder,
    Jobs,
    Json,
    Overwrite,
    Quiet,
    Scale,
    Seed,
    Study,
    on_scheduler,
    reads_study,
)
from ._output import checkpoint_folder, note, save_picture, show_json, show_table

if TYPE_CHECKING:
    import pandas as pd

    from ..aoi import AOISet
    from ..data import GazeData

PICTURE_PATTERN = "*_aois.png"
_APPLIED_FILES = ("assignments.csv", "aoi_table.csv", "transition_table.csv")
_FITTED_FILES = ("aois.csv", "transitions.csv", "aois.npz")


@on_scheduler
@reads_study
def aoi(
    study: Study,
    output: Folder = Path("scanpath-aoi"),
    pool: Annotated[
        bool, Option(help="One set of AOIs per stimulus for all tasks, or one for each task.")
    ] = True,
    aois: Annotated[
        Path | None, Option(help="Apply your own AOIs (.csv) or saved ones (.npz); fit none.")
    ] = None,
    n_aois: Annotated[int | None, Option(help="Fix the number of AOIs.")] = None,
    max_aois: Annotated[int, Option(help="The largest number tried.")] = 10,
    scale: Scale = 2.0,
    pictures: Annotated[int, Option(min=-1, help="Pictures to draw; -1 for all.")] = 12,
    seed: Seed = 0,
    checkpoint: Checkpoint = None,
    n_jobs: Jobs = None,
    anonymize: Anonymize = False,
    overwrite: Overwrite = False,
    as_json: Json = False,
    quiet: Quiet = False,
) -> None:
    """Find the areas of interest of each stimulus.

    Writes each fixation's AOI, measures per scanpath and AOI, the fitted AOIs, and pictures.
    """
    from .._checks import check_float
    from .._storage import ResultsFolder
    from .._tables import write_csv
    from ..aoi import AOISet, aoi_table, discover_aois, load_aois, renamed, transition_table
    from ..data import names_for

    check_float("--scale", scale)
    results = ResultsFolder(
        output,
        "aoi",
        _APPLIED_FILES if aois else (*_APPLIED_FILES, *_FITTED_FILES),
        patterns=[*_FITTED_FILES, f"pictures/{PICTURE_PATTERN}"],
        inputs=study.files(aois),
        overwrite=overwrite,
    )
    data = study.read()
    names = names_for(data, anonymize)
    with checkpoint_folder(checkpoint, output / "checkpoint") as kept:
        fitted = None
        if aois:
            areas = load_aois(aois)
        else:
            areas = fitted = discover_aois(
                data,
                by=() if pool else "task",
                n_aois=n_aois,
                max_aois=max_aois,
                random_state=seed,
                n_jobs=n_jobs,
                progress=not quiet,
                checkpoint=kept,
            )
        tables = {
            "assignments": areas.assign(data, scale=scale),
            "aoi_table": aoi_table(data, areas, scale=scale),
            "transition_table": transition_table(data, areas, scale=scale),
        }
        if fitted is not None:
            tables |= {"aois": fitted.to_frame(scale=scale), "transitions": fitted.transitions()}
        rows = _summarize(data, tables["assignments"], tables["aoi_table"])
        with results.staged() as folder:
            files, drawn = [folder / f"{name}.csv" for name in tables], []
            for table, path in zip(tables.values(), files, strict=True):
                write_csv(names.table(table), path)
            if fitted is not None:
                files.append(folder / "aois.npz")
                renamed(fitted, names.label).save(files[-1])
                drawn = draw_aois(
                    fitted,
                    data,
                    folder / "pictures",
                    pictures,
                    scale,
                    quiet,
                    functools.partial(names.label, "stimulus"),
                )

    if as_json:
        counts = (
            {"n_models": len(areas), "skipped": areas.skipped} if isinstance(areas, AOISet) else {}
        )
        show_json(counts | {"tasks": rows, "files": results.final(files + drawn)})
        return
    formats = ("{}", "{:,}", "{:.1f}", "{:.0%}", "{:,}")
    show_table(
        ([*map(str.format, formats, row.values())] for row in rows),
        ("Task", "Stimuli", "Mean AOIs", "Fixations in an AOI", "Off the image"),
    )
    print(f"Wrote {len(files)} files and {len(drawn):,} pictures to {output}")


def _summarize(
    data: "GazeData", assignments: "pd.DataFrame", measures: "pd.DataFrame"
) -> list[dict[str, Any]]:
    """A row per task. A fixation counts once, however many AOIs hold it."""
    scored = assignments.iloc[data.sequences().rows]
    inside = scored["aoi"].notna() & ~scored["aoi"].isin([-1, ""])
    rows = []
    for (task,), part in data.groupby("task"):
        own = inside[scored["task"] == task]
        aois = measures.loc[measures["task"] == task, ["stimulus", "aoi"]].drop_duplicates()
        rows.append({
            "task": task,
            "n_stimuli": len(part.stimuli),
            "mean_aois": len(aois) / len(part.stimuli),
            "share_in_aois": int(own.sum()) / max(len(own), 1),
            "n_off_image": part.n_off_image,
        })  # fmt: skip
    return rows


def draw_aois(
    found: "AOISet",
    data: "GazeData",
    folder: Path,
    most: int,
    scale: float,
    quiet: bool,
    shown_as: Callable[[str], str] = str,
) -> list[Path]:
    keys = list(found)[: most if most >= 0 else None]
    if not keys:
        return []
    from .. import plot
    from .._execution import Execution
    from .._storage import safe_names

    paths = []
    names = safe_names("_".join([shown_as(key[0]), *key[1:], "aois"]) for key in keys)
    with Execution(progress=not quiet).track("Drawing AOIs", len(keys)) as advance:
        for key, name in zip(keys, names, strict=True):
            shown = data.select(**dict(zip(("stimulus", *found.by), key, strict=True)))
            model = found[key]
            title = f"{', '.join([shown_as(key[0]), *key[1:]])}: {model.n_aois_} AOIs"
            draw = functools.partial(plot.aois, model, shown, scale=scale)
            try:
                paths.append(save_picture(folder / f"{name}.png", model.stimulus_, title, draw))
            except InputError as error:
                note(f"Note: There is no picture for {key[0]}. {error}")
            advance(1)
    return paths
