"""scanpath convert"""

from ._info import show_summary
from ._options import Folder, Json, Overwrite, Study, reads_study
from ._output import note


@reads_study
def convert(
    study: Study, output: Folder, overwrite: Overwrite = False, as_json: Json = False
) -> None:
    """Write exports as a study folder, which later commands read without options."""
    from ..io import study_output, write_study_to

    folder = study_output(output, study.files(), overwrite)
    data = study.read()
    write_study_to(data, folder)
    show_summary(data, as_json)
    note(f"Wrote {output}")
