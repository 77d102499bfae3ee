"""The formats that `read` recognises. To add one, describe it in a file here and list it below."""

from . import _asc, _datasets, _eyelink, _fractions, _pymovements, _smi, _tobii
from ._format import Export, File, Format, is_unshown, name_unshown
from ._pymovements import pymovements_frame
from ._tidy import TIDY

# In the order in which they are tried. Any table that is none of the others is the user's own.
FORMATS = (
    _eyelink.DATA_VIEWER,
    _eyelink.EDF,
    *_tobii.FORMATS,
    *_smi.FORMATS,
    *_fractions.FORMATS,
    *_datasets.FORMATS,
    _pymovements.EVENTS,
    _asc.ASC,
    TIDY,
)

__all__ = [
    "FORMATS",
    "TIDY",
    "Export",
    "File",
    "Format",
    "is_unshown",
    "name_unshown",
    "pymovements_frame",
]
