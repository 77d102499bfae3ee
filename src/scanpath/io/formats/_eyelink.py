"""SR Research's EyeLink: Data Viewer's fixation reports, and the EDF files that are not read."""

from ..._errors import InputError
from ..._tables import Table
from ...data import ONSET
from .._columns import Role
from .._options import Options
from ._format import Export, File, Format, Parser, register, vendor


def _report(table: Table, options: Options) -> Export:
    for name in table.find("eyeused")[:1]:
        table.adopt(name, Role.EYE)
    for name in table.find("currentfixpupil")[:1]:
        table.adopt(name, Role.PUPIL)
    return Export(table)


DATA_VIEWER = Format(
    vendor(
        "EyeLink Data Viewer fixation report",
        {
            "subject": ("RECORDING_SESSION_LABEL", "DATA_FILE"),
            "trial": ("TRIAL_INDEX", "TRIAL_LABEL"),
            "index": "CURRENT_FIX_INDEX",
            "x": "CURRENT_FIX_X",
            "y": "CURRENT_FIX_Y",
            "duration_ms": "CURRENT_FIX_DURATION",
            ONSET: "CURRENT_FIX_START",
        },
        markers=("currentfix.*|recordingsessionlabel",),
    ),
    _report,
    trials_differ=True,
)


def _refuse_edf(file: File, options: Options) -> Export:
    raise InputError(f"{file.path} is a binary EDF file. Convert it with SR Research's edf2asc.")


EDF = Format(
    vendor("EyeLink EDF", {}),
    parser=Parser(lambda file: file.start.startswith(b"SR_RESEARCH"), _refuse_edf, is_binary=True),
)
register(DATA_VIEWER, EDF)
