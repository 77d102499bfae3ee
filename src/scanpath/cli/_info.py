"""scanpath info"""

from ._options import Json, Study, reads_study
from ._output import show_json, show_table


@reads_study
def info(study: Study, as_json: Json = False) -> None:
    """Say what a study holds, and what analyses will leave out."""
    from ..data._describe import describe

    summary = study.read().summary()
    if as_json:
        show_json(summary)
    else:
        show_table(describe(summary))
