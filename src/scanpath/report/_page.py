"""Filling the page's template, and writing the results' folder."""

import math
from importlib.metadata import version
from pathlib import Path
from typing import Any

import jinja2
import pandas as pd

from .._errors import InputError
from .._progress import Progress
from ..analysis import Analysis
from ..analysis._probes import N_RANDOM
from ..aoi import AOIModel, AOISet, _selection
from ..data._describe import describe
from ..data._labels import as_text
from ..io import atomic_path, write_csv
from ..io._files import PathLike
from ..plot._results import CONDITION_NAMES, metric_name
from ._figures import charts
from ._gallery import gallery

PAGE = "report.html"
SHARED_AOIS = "shared_aois.npz"
TABLES = {
    "consistency": "Table 1",
    "consistency_by_scanpath": "Each scanpath's agreement",
    "roc": "The ROC curves",
    "scale_curves": "The curves over the size of the AOIs",
    "influence": "Each group's scanpaths under each group's AOIs",
    "comparison": "The effects, their intervals and the tests",
    "decoding": "The decoder's accuracy",
    "confusion": "Its confusion matrix",
    "clusters": "Each observer's cluster",
    "aois": "Each group's AOIs, as drawn below",
    "shared_aois": "The AOIs fitted to everyone, which the next two files count in",
    "aoi_table": "Count, dwell time, first entry and revisits per scanpath and AOI",
    "transition_table": "Saccades between AOIs per scanpath",
}


def output_files(folder: PathLike) -> list[Path]:
    """Every file that `write` may make."""
    return [Path(folder, name) for name in (PAGE, SHARED_AOIS, *(f"{t}.csv" for t in TABLES))]


def write(
    analysis: Analysis,
    folder: PathLike,
    *,
    title: str = "Eye-movement analysis",
    n_jobs: int | None = None,
    progress: Progress = False,
) -> list[Path]:
    """Write `report.html`, a CSV file per table, and the shared AOIs. Return the paths.

    Files of those names are replaced, and no other file is touched.
    """
    html = to_html(analysis, title=title, n_jobs=n_jobs, progress=progress)
    paths = [Path(folder, PAGE)]
    with atomic_path(paths[0]) as temporary:
        temporary.write_text(html, encoding="utf-8")
    for name, table in analysis.tables().items():
        paths.append(Path(folder, f"{name}.csv"))
        write_csv(table, paths[-1])
    if isinstance(analysis.shared_aois, AOISet):
        paths.append(Path(folder, SHARED_AOIS))
        analysis.shared_aois.save(paths[-1])
    return paths


def to_html(
    analysis: Analysis,
    *,
    title: str = "Eye-movement analysis",
    n_jobs: int | None = None,
    progress: Progress = False,
) -> str:
    """The report as one page that needs no other file and no network."""
    if not isinstance(analysis, Analysis):
        raise InputError(f"analysis must come from analyze; got {type(analysis).__name__}.")
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    environment.filters |= {"score": format_score, "p": format_p, "metric": metric_name}
    summary, agreement = analysis.data.summary(), analysis.agreement
    counts = [model.n_aois_ for model in analysis.group_aois.values()]
    html = environment.get_template(PAGE).render(
        title=title,
        version=version("scanpath"),
        analysis=analysis,
        settings=analysis.settings,
        summary=summary,
        facts=describe(summary),
        table=agreement and nest(agreement.table),
        influence=agreement and nest(agreement.influence),
        comparison=None if analysis.comparison is None else analysis.comparison.to_dict("records"),
        cluster_members=_cluster_members(analysis),
        one_group=len(analysis.data.groups(analysis.settings["by"])) == 1,
        mean_aois=sum(counts) / len(counts),
        n_by_bic=sum(model.selection_ == "bic" for model in analysis.group_aois.values()),
        conditions=CONDITION_NAMES,
        files={f"{name}.csv": TABLES[name] for name in TABLES if name in analysis.tables()},
        charts=charts(analysis),
        gallery=gallery(analysis, n_jobs, progress),
        aoi_settings=AOIModel().get_params(),
        selection=_selection,
        n_random=N_RANDOM,
    )
    return html.lstrip()


def format_score(value: float, metric: str) -> str:
    """Shares as percentages without their sign, and bits as they are."""
    if math.isnan(value):
        return "–"
    return f"{value:.2f}".replace("-", "−") if metric == "hmm_bits" else f"{100 * value:.1f}"


def format_p(value: float) -> str:
    if math.isnan(value) or value < 0.001:
        return "< 0.001" if value < 0.001 else "–"
    return f"{value:.{4 if 0.0495 <= value < 0.05 else 3}f}"


def nest(table: pd.DataFrame) -> dict[Any, Any]:
    """{first column: {second: {metric: (value, sd)}}}"""
    nested: dict[Any, Any] = {}
    for first, second, metric, value, sd in table.itertuples(index=False):
        nested.setdefault(first, {}).setdefault(second, {})[metric] = value, sd
    return nested


def _cluster_members(analysis: Analysis) -> list[dict[str, Any]]:
    """Each cluster's observers, and how many of them are in each group."""
    if analysis.clustering is None:
        return []
    groups = {
        as_text(value): set(part.subjects)
        for (value,), part in analysis.data.groupby(analysis.settings["by"])
        if not pd.isna(value) and value != ""
    }
    return [
        {
            "subjects": members.index.tolist(),
            "groups": {value: len(names & set(members.index)) for value, names in groups.items()},
        }
        for _, members in analysis.clustering.labels.groupby(analysis.clustering.labels)
    ]
