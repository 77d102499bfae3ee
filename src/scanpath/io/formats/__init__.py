"""The formats that `read` recognises."""

# Importing a file registers its formats. They are tried in this order.
from . import _eyelink, _tobii, _smi, _fractions, _datasets, _pymovements, _asc  # noqa: F401, I001
from ._format import REGISTERED, Export, File, Format, is_unshown, name_unshown
from ._pymovements import pymovements_frame
from ._tidy import TIDY

FORMATS = (*REGISTERED, TIDY)  # any table that is none of the others is the user's own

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
