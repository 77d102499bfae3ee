"""scanpath convert"""

from ._info import show_summary
from ._options import Folder, Json, Study, reads_study
from ._output import note


@reads_study
def convert(study: Study, output: Folder, as_json: Json = False) -> None:
    """Write exports as a study folder, which later commands read without options."""
    from ..io import write_study

    data = study.read()
    write_study(data, output)
    show_summary(data, as_json)
    note(f"Wrote {output}")
