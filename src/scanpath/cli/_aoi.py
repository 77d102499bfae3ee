"""scanpath aoi"""

import functools
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from .._errors import InputError
from .._progress import track
from ._options import (
    Checkpoint,
    Folder,
    Jobs,
    Json,
    Quiet,
    Scale,
    Seed,
    Study,
    on_scheduler,
    reads_study,
)
from ._output import (
    checkpoint_folder,
    make_folder,
    note,
    protect_inputs,
    save_picture,
    show_json,
    show_table,
)

if TYPE_CHECKING:
    from ..aoi import AOISet
    from ..data import GazeData


@on_scheduler
@reads_study
def aoi(
    study: Study,
    output: Folder = Path("scanpath-aoi"),
    pool: Annotated[bool, Option(help="One set of AOIs per stimulus, for all tasks.")] = False,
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
    as_json: Json = False,
    quiet: Quiet = False,
) -> None:
    """Find the areas of interest of each stimulus and task.

    Writes each fixation's AOI, measures per scanpath and AOI, the fitted AOIs, and pictures.
    """
    from .._checks import check_float
    from ..aoi import AOISet, aoi_table, discover_aois, load_aois, transition_table
    from ..io import write_csv

    check_float("--scale", scale)
    names = (
        "assignments",
        "aoi_table",
        "transition_table",
        *(() if aois else ("aois", "transitions")),
    )
    files = [output / f"{name}.csv" for name in names]
    protect_inputs(files, [*study.data, *([aois] if aois else [])])
    data = study.read()
    areas = None if aois is None else load_aois(aois)
    make_folder(output)
    fitted = []
    if areas is None:
        with checkpoint_folder(checkpoint, output / "checkpoint") as kept:
            areas = discover_aois(
                data,
                by=() if pool else "task",
                n_aois=n_aois,
                max_aois=max_aois,
                random_state=seed,
                n_jobs=n_jobs,
                progress=not quiet,
                checkpoint=kept,
            )
            files.append(output / "aois.npz")
            areas.save(files[-1])
        fitted = [areas.to_frame(scale=scale), areas.transitions()]
    assignments = areas.assign(data, scale=scale)
    measures = [table(data, areas, scale=scale) for table in (aoi_table, transition_table)]
    for table, path in zip([assignments, *measures, *fitted], files, strict=False):
        write_csv(table, path)
    drawn = []
    if fitted and isinstance(areas, AOISet):
        drawn = draw_aois(areas, data, output / "pictures", pictures, scale, quiet)

    rows = []
    for (task,), part in data.groupby("task"):
        table = measures[0][measures[0]["task"] == task]
        n_aois_in_all = len(table[["stimulus", "aoi"]].drop_duplicates())
        rows.append({
            "task": task,
            "n_stimuli": len(part.stimuli),
            "mean_aois": n_aois_in_all / len(part.stimuli),
            "share_in_aois": int(table["count"].sum()) / max(len(part.sequences().points), 1),
            "n_off_image": part.n_off_image,
        })  # fmt: skip
    if as_json:
        counts = (
            {"n_models": len(areas), "skipped": areas.skipped} if isinstance(areas, AOISet) else {}
        )
        show_json(counts | {"tasks": rows, "files": files + drawn})
        return
    formats = ("{}", "{:,}", "{:.1f}", "{:.0%}", "{:,}")
    show_table(
        ([*map(str.format, formats, row.values())] for row in rows),
        ("Task", "Stimuli", "Mean AOIs", "Fixations in an AOI", "Off the image"),
    )
    print(f"Wrote {len(files)} files and {len(drawn):,} pictures to {output}")


def draw_aois(
    found: "AOISet", data: "GazeData", folder: Path, most: int, scale: float, quiet: bool
) -> list[Path]:
    keys = list(found)[: most if most >= 0 else None]
    if not keys:
        return []
    from .. import plot
    from ..io import safe_names

    paths = []
    names = safe_names("_".join([*key, "aois"]) for key in keys)
    with track(not quiet, "Drawing AOIs", len(keys)) as advance:
        for key, name in zip(keys, names, strict=True):
            shown = data.select(**dict(zip(("stimulus", *found.by), key, strict=True)))
            model = found[key]
            title = f"{', '.join(key)}: {model.n_aois_} AOIs"
            draw = functools.partial(plot.aois, model, shown, scale=scale)
            try:
                paths.append(save_picture(folder / f"{name}.png", model.stimulus_, title, draw))
            except InputError as error:
                note(f"Note: There is no picture for {key[0]}. {error}")
            advance(1)
    return paths
