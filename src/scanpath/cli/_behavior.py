"""scanpath behavior"""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option, Typer

from ._options import Command, Jobs, Json, Overwrite, Quiet, Seed
from ._output import json_records, note, show_json, show_table

if TYPE_CHECKING:
    from ..behavior import BehaviorLearner

_PLOTS = ("policy.png", "behaviors.png")

app = Typer(
    help="Learn what behaviours on video mean for decisions, and act on them.",
    no_args_is_help=True,
    rich_markup_mode=None,
)


@app.command(cls=Command)
def learn(
    log: Annotated[Path, Argument(help="A table of clip, action, reward, and perhaps state.")],
    output: Annotated[Path, Option("--output", "-o", help="The policy's file.")],
    n_behaviors: Annotated[int, Option(help="How many behaviours to start with.")] = 6,
    adapt: Annotated[bool, Option(help="Merge and split behaviours by their value.")] = True,
    flow_order: Annotated[int, Option(help="Of the Zernike basis for flow.")] = 1,
    image_order: Annotated[int | None, Option(help="Use the images too, to this order.")] = None,
    projection: Annotated[str, Option(metavar="plain|probabilistic", help="Of flow.")] = "plain",
    discount: Annotated[float, Option(help="Of later rewards in an episode.")] = 0.95,
    plots: Annotated[Path | None, Option(help="A folder for pictures of the result.")] = None,
    seed: Seed = 0,
    n_jobs: Jobs = None,
    quiet: Quiet = False,
    overwrite: Overwrite = False,
    as_json: Json = False,
) -> None:
    """Learn behaviours and a policy from unlabelled clips, actions and rewards."""
    from .._storage import Output, ResultsFolder
    from ..behavior import BehaviorLearner, MotionFeatures

    policy = Output(output.parent, [output.name], inputs=_inputs(log), overwrite=overwrite)
    pictures = plots and ResultsFolder(
        plots, "behavior learn", _PLOTS, inputs=_inputs(log), overwrite=overwrite
    )
    learner = BehaviorLearner(
        n_behaviors,
        adapt=adapt,
        features=MotionFeatures(flow_order, image_order, projection),
        discount=discount,
        random_state=seed,
        n_jobs=n_jobs,
        progress=not quiet,
    ).fit(log)
    with policy.staged() as folder:
        learner.save(folder / output.name)
        if pictures:
            with pictures.staged() as plots_folder:
                _draw(learner, plots_folder)
    table = learner.to_frame()
    if as_json:
        show_json({"n_behaviors": learner.n_behaviors_, "policy": json_records(table)})
    else:
        show_table(table.round(3).itertuples(index=False), list(table.columns))
    note(f"Wrote {output}")


def _inputs(log: Path) -> Iterator[Path]:
    """The log, and the clips, frames and boxes that it names."""
    from ..behavior import Clip, read_log
    from ..data import IMAGE_SUFFIXES

    yield log
    for clip in read_log(log).clips:
        for path in (clip.frames, clip.boxes) if isinstance(clip, Clip) else (clip,):
            yield path
            yield from (file for file in path.glob("*") if file.suffix.lower() in IMAGE_SUFFIXES)


def _draw(learner: "BehaviorLearner", folder: Path) -> None:
    from matplotlib.figure import Figure

    from .. import plot

    size = 3 + 2 * learner.n_behaviors_, 1.5 + 0.3 * min(len(learner.states_), 40)
    tables = Figure(figsize=size, layout="constrained")
    for draw, ax in zip(
        (plot.values, plot.policy), tables.subplots(1, 2, sharey=True), strict=True
    ):
        draw(learner, ax=ax)
    figures = tables, plot.behaviors(learner, figure=Figure())
    for name, figure in zip(_PLOTS, figures, strict=True):
        figure.savefig(folder / name)


@app.command(cls=Command)
def act(
    policy: Annotated[Path, Argument(help="A file that learn wrote.")],
    clips: Annotated[list[Path], Argument(help="Video files, folders of frames or .npy files.")],
    state: Annotated[str | None, Option(help="The state in which the clips were seen.")] = None,
    boxes: Annotated[Path | None, Option(help="A table of left, top, width, height.")] = None,
    as_json: Json = False,
) -> None:
    """Say which behaviour each clip shows, and what to do."""
    from ..behavior import Clip, load_policy

    learner, rows = load_policy(policy), []
    for path in clips:
        chances = learner.predict_proba(Clip(path, boxes) if boxes else path, state)
        behavior = int(chances.argmax())
        row: dict[str, Any] = {"clip": str(path), "action": learner.action_for(behavior, state)}
        rows.append(row | {"behavior": behavior, "probability": round(float(chances.max()), 4)})
    if as_json:
        show_json({"decisions": rows})
    else:
        show_table([list(row.values()) for row in rows], list(rows[0]))
