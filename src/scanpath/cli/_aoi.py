"""scanpath aoi"""

import functools
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from .._progress import track
from ._options import Folder, Jobs, Json, Quiet, Seed, Study, reads_study
from ._output import make_folder, protect_inputs, save_picture, show_json, show_table

if TYPE_CHECKING:
    from ..aoi import AOISet
    from ..data import GazeData


@reads_study
def aoi(
    study: Study,
    output: Folder = Path("scanpath-aoi"),
    n_aois: Annotated[int | None, Option(help="Fix the number of AOIs.")] = None,
    max_aois: Annotated[int, Option(help="The largest number tried.")] = 10,
    scale: Annotated[float, Option(help="Radius of an AOI, in standard deviations.")] = 2.0,
    pictures: Annotated[int, Option(min=-1, help="Pictures to draw; -1 for all.")] = 12,
    seed: Seed = 0,
    n_jobs: Jobs = None,
    as_json: Json = False,
    quiet: Quiet = False,
) -> None:
    """Find the areas of interest of each stimulus and task.

    Writes aois.csv, transitions.csv, assignments.csv (each fixation's AOI) and pictures.
    """
    from .._checks import check_float
    from ..aoi import discover_aois
    from ..io import write_csv

    check_float("--scale", scale)
    files = [output / f"{name}.csv" for name in ("aois", "transitions", "assignments")]
    protect_inputs(files, study.data)
    data = study.read()
    make_folder(output)
    found = discover_aois(
        data, n_aois=n_aois, max_aois=max_aois, random_state=seed, n_jobs=n_jobs, progress=not quiet
    )
    assignments = found.assign(data, scale=scale)
    tables = found.to_frame(scale=scale), found.transitions(), assignments
    for table, path in zip(tables, files, strict=True):
        write_csv(table, path)
    drawn = draw_aois(found, data, output / "pictures", pictures, scale, quiet)

    rows = []
    for task, part in data.groupby("task"):
        counts = [model.n_aois_ for (_, name), model in found.items() if (name,) == task]
        inside = assignments["aoi"][assignments["task"] == task[0]] >= 0
        rows.append({
            "task": task[0],
            "n_stimuli": len(counts),
            "mean_aois": sum(counts) / max(len(counts), 1),
            "share_in_aois": float(inside.mean()),
            "n_off_image": part.n_off_image,
        })  # fmt: skip
    if as_json:
        result = {"n_models": len(found), "skipped": found.skipped, "tasks": rows}
        show_json(result | {"files": files + drawn})
        return
    formats = ("{}", "{:,}", "{:.1f}", "{:.0%}", "{:,}")
    show_table(
        ([*map(str.format, formats, row.values())] for row in rows),
        ("Task", "Stimuli", "Mean AOIs", "Fixations in an AOI", "Off the image"),
    )
    print(f"Wrote 3 tables and {len(drawn):,} of {len(found):,} pictures to {output}")


def draw_aois(
    found: "AOISet", data: "GazeData", folder: Path, most: int, scale: float, quiet: bool
) -> list[Path]:
    keys = list(found)[: most if most >= 0 else None]
    if not keys:
        return []
    from .. import plot
    from ..io import safe_names

    paths = []
    names = safe_names(f"{stimulus}_{task}_aois" for stimulus, task in keys)
    with track(not quiet, "Drawing AOIs", len(keys)) as advance:
        for (stimulus, task), name in zip(keys, names, strict=True):
            model, shown = found[stimulus, task], data.select(stimulus=stimulus, task=task)
            title = f"{stimulus}, {task}: {model.n_aois_} AOIs"
            draw = functools.partial(plot.aois, model, shown, scale=scale)
            paths.append(save_picture(folder / f"{name}.png", model.stimulus_, title, draw))
            advance(1)
    return paths
