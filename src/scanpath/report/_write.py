"""Writing a result's folder."""

from collections.abc import Iterable
from pathlib import Path

from .._errors import InputError
from .._execution import Execution, Progress
from .._storage import Output, ResultsFolder
from .._tables import write_csv
from .._types import PathLike
from ..analysis import Analysis
from ..aoi import AOISet, renamed
from ..data import Names, names_for
from ..evaluation import TABLES as EVALUATION_TABLES, Evaluation
from ..io import image_files
from ._page import TABLES, analysis_page, evaluation_page

_SHARED_AOIS = "shared_aois.npz"
# What each command may write, the page first.
FILES = {
    "analyze": ("report.html", _SHARED_AOIS, *(f"{name}.csv" for name in TABLES)),
    "evaluate": ("evaluation.html", *(f"{name}.csv" for name in EVALUATION_TABLES)),
}


def write(
    result: Analysis | Evaluation,
    folder: PathLike,
    *,
    title: str | None = None,
    anonymize: bool = False,
    overwrite: bool = False,
    n_jobs: int | None = None,
    progress: Progress = False,
) -> list[Path]:
    """Write the page, a CSV file per table, and any shared AOIs.

    Parameters
    ----------
    result : Analysis or Evaluation
        From `analyze` or `evaluation.assess`.
    folder : path
        An earlier result of the same kind is replaced, whole. Your own files are left alone.
    title : str, optional
        Of the page.
    anonymize : bool
        Replace the observers' names by codes, and leave out other columns that single them out.
    overwrite : bool
        Also replace another kind of result, and files of yours that have the names of ours.
        Without it, these are refused.
    n_jobs : int, optional
        Threads; by default every usable core. Results do not depend on it.
    progress : bool or callable
        Show bars, or call `progress(description, done, total)`.

    Returns
    -------
    list of Path
        The page first: `report.html` for an analysis, and `evaluation.html` for an evaluation.

    Examples
    --------
    >>> from tempfile import TemporaryDirectory
    >>> data = sp.datasets.simulated_groups((5, 5), n_stimuli=2, shift=2)
    >>> with TemporaryDirectory() as folder:
    ...     write(sp.analyze(data), folder)[0].name
    'report.html'
    """
    output = report_output(_command(result), folder, image_files(result.data), overwrite)
    return write_to(
        result, output, title=title, anonymize=anonymize, n_jobs=n_jobs, progress=progress
    )


def report_output(
    command: str, folder: PathLike, inputs: Iterable[PathLike], overwrite: bool
) -> Output:
    return ResultsFolder(folder, command, FILES[command], inputs=inputs, overwrite=overwrite)


def write_to(
    result: Analysis | Evaluation,
    output: Output,
    *,
    title: str | None = None,
    anonymize: bool = False,
    n_jobs: int | None = None,
    progress: Progress = False,
) -> list[Path]:
    """`write`, to a folder that was checked before the work."""
    names = _names(result, anonymize)
    html = _page(result, title, names, Execution(n_jobs, progress))
    tables = {name: names.table(table) for name, table in result.tables().items()}
    with output.staged() as folder:
        paths = [folder / FILES[_command(result)][0]]
        paths[0].write_text(html, encoding="utf-8")
        for name, table in tables.items():
            paths.append(folder / f"{name}.csv")
            write_csv(table, paths[-1])
        if isinstance(result, Analysis) and isinstance(result.shared_aois, AOISet):
            paths.append(folder / _SHARED_AOIS)
            renamed(result.shared_aois, names.label).save(paths[-1])
    return output.final(paths)


def to_html(
    result: Analysis | Evaluation,
    *,
    title: str | None = None,
    anonymize: bool = False,
    n_jobs: int | None = None,
    progress: Progress = False,
) -> str:
    """Make the report as one page that needs no other file and no network.

    Parameters
    ----------
    result : Analysis or Evaluation
        From `analyze` or `evaluation.assess`.
    title : str, optional
        Of the page.
    anonymize : bool
        Replace the observers' names by codes, and leave out other columns that single them out.
    n_jobs : int, optional
        Threads; by default every usable core. Results do not depend on it.
    progress : bool or callable
        Show bars, or call `progress(description, done, total)`.

    Returns
    -------
    str
        The page's HTML.
    """
    return _page(result, title, _names(result, anonymize), Execution(n_jobs, progress))


def _page(result: Analysis | Evaluation, title: str | None, names: Names, run: Execution) -> str:
    if isinstance(result, Evaluation):
        return evaluation_page(result, title or "Model evaluation", names)
    return analysis_page(result, title or "Eye-movement analysis", names, run)


def _names(result: Analysis | Evaluation, anonymize: bool) -> Names:
    by = result.settings["by"] if _command(result) == "analyze" else "task"
    return names_for(result.data, anonymize, by)


def _command(result: Analysis | Evaluation) -> str:
    """The command that gives such a result."""
    if not isinstance(result, Analysis | Evaluation):
        raise InputError(f"result must come from analyze or assess; got {type(result).__name__}.")
    return "analyze" if isinstance(result, Analysis) else "evaluate"
