"""Writing a result's folder."""

from pathlib import Path

from .._errors import InputError
from .._progress import Progress
from ..analysis import Analysis
from ..aoi import AOISet
from ..evaluation import Evaluation
from ..io import atomic_path, write_csv
from ..io._files import PathLike
from ._page import TABLES, analysis_page, evaluation_page

ANALYSIS_FILES = ("report.html", "shared_aois.npz", *(f"{name}.csv" for name in TABLES))


def write(
    result: Analysis | Evaluation,
    folder: PathLike,
    *,
    title: str | None = None,
    n_jobs: int | None = None,
    progress: Progress = False,
) -> list[Path]:
    """Write the page, a CSV file per table, and any shared AOIs. Return the paths, the page first.

    The page is `report.html` for an analysis and `evaluation.html` for an evaluation. Files of
    these names are replaced, and no other file is touched.
    """
    html = to_html(result, title=title, n_jobs=n_jobs, progress=progress)
    paths = [Path(folder, ANALYSIS_FILES[0] if isinstance(result, Analysis) else "evaluation.html")]
    with atomic_path(paths[0]) as temporary:
        temporary.write_text(html, encoding="utf-8")
    for name, table in result.tables().items():
        paths.append(Path(folder, f"{name}.csv"))
        write_csv(table, paths[-1])
    if isinstance(result, Analysis) and isinstance(result.shared_aois, AOISet):
        paths.append(Path(folder, ANALYSIS_FILES[1]))
        result.shared_aois.save(paths[-1])
    return paths


def to_html(
    result: Analysis | Evaluation,
    *,
    title: str | None = None,
    n_jobs: int | None = None,
    progress: Progress = False,
) -> str:
    """The report as one page that needs no other file and no network."""
    if isinstance(result, Evaluation):
        return evaluation_page(result, title or "Model evaluation")
    if isinstance(result, Analysis):
        return analysis_page(result, title or "Eye-movement analysis", n_jobs, progress)
    raise InputError(f"result must come from analyze or assess; got {type(result).__name__}.")
