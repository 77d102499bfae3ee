"""scanpath analyze"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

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
from ._output import checkpoint_folder, json_records, note, show_json, show_table

if TYPE_CHECKING:
    from ..analysis import Analysis


@on_scheduler
@reads_study
def analyze(
    study: Study,
    by: Annotated[str, Option(help="The column whose values are compared.")] = "task",
    output: Folder = Path("scanpath-analysis"),
    aois: Annotated[
        Path | None,
        Option(help="Your own AOIs (.csv) or saved ones (.npz), for the comparison and AOI table."),
    ] = None,
    metric: Annotated[
        list[str] | None,
        Option(help="Also compare by aoit, aois, scanmatch or multimatch. May be repeated."),
    ] = None,
    scale: Scale = 2.0,
    bandwidth: Annotated[float, Option(help="Smoothing of fixations, in degrees.")] = 1.0,
    n_permutations: Annotated[
        int | None, Option(help="For the tests.  [default: 9999, and more where p is near 0.05]")
    ] = None,
    n_clusters: Annotated[int, Option(help="Viewing strategies to look for.")] = 2,
    equal_candidates: Annotated[
        bool, Option(help="Give each group as few candidates for a best match as the smallest.")
    ] = True,
    title: Annotated[str | None, Option(help="Of the report.")] = None,
    seed: Seed = 0,
    checkpoint: Checkpoint = None,
    n_jobs: Jobs = None,
    anonymize: Anonymize = False,
    overwrite: Overwrite = False,
    as_json: Json = False,
    quiet: Quiet = False,
) -> None:
    """Measure how alike people look and what a task or group changes.

    Writes report.html and tidy CSV files.
    """
    from .. import analysis
    from ..analysis import check_metrics
    from ..aoi import load_aois
    from ..report import report_output, write_to

    results = report_output("analyze", output, study.files(aois), overwrite)
    data, areas = study.read(), None if aois is None else load_aois(aois)
    with checkpoint_folder(checkpoint, output / "checkpoint") as kept:
        result = analysis.analyze(
            data,
            by,
            aois=areas,
            metrics=[*check_metrics(None, areas is not None), *(metric or ())],
            scale=scale,
            bandwidth=bandwidth,
            n_permutations=n_permutations,
            n_clusters=n_clusters,
            equal_candidates=equal_candidates,
            random_state=seed,
            n_jobs=n_jobs,
            progress=not quiet,
            checkpoint=kept,
        )
        title = title or f"Eye movements in {study.data[0].resolve().stem}"
        files = write_to(
            result, results, title=title, anonymize=anonymize, n_jobs=n_jobs, progress=not quiet
        )
    if as_json:
        tables = result.tables()
        names = "consistency", "influence", "comparison", "decoding", "loss"
        records = {name: json_records(tables[name]) for name in names if name in tables}
        show_json(
            records | {"settings": result.settings, "skipped": result.skipped, "files": files}
        )
    else:
        show_results(result)
        print(f"Open {files[0]}. The tables are beside it.")


def show_results(result: "Analysis") -> None:
    from ..plot import metric_name
    from ..report import format_effect, format_interval, format_p, format_score, nest

    if result.agreement is not None:
        rows = [
            (group, condition, *(format_score(value, name) for name, (value, _) in row.items()))
            for group, conditions in nest(result.agreement.table).items()
            for condition, row in conditions.items()
        ]
        names = map(metric_name, result.agreement.table["metric"].unique())
        show_table(rows, (result.settings["by"], "Condition", *names))
        print()
    if result.comparison is not None:
        show_table(
            (
                (a, b, metric, format_effect(effect), format_interval(low, high), format_p(p))
                for a, b, metric, effect, low, high, p in result.comparison.iloc[:, :7].to_numpy()
            ),
            ("A", "B", "Metric", "Effect", "95% interval", "p"),
        )
        print()
    if (decoding := result.decoding) is not None:
        print(
            f"Decoded from one scanpath: {decoding.accuracy:.1%} (95% interval "
            f"{decoding.ci_low:.1%} to {decoding.ci_high:.1%}; chance {decoding.chance:.1%})"
        )
    if (clustering := result.clustering) is not None:
        print(f"The division into viewing strategies is {clustering.verdict}.")
    reasons = {reason: name for name, reason in reversed(result.skipped.items())}
    for reason, name in reasons.items():
        note(f"Note: No {name.replace('_', ' ')}. {reason}")
