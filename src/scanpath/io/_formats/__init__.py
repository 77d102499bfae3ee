"""The formats that `read` recognises."""

from ._datasets import EMHMM, MULTIMATCH, PYMOVEMENTS
from ._eyelink import DATA_VIEWER
from ._format import TIDY, Format
from ._fractions import GAZEPOINT, PUPIL
from ._smi import SMI
from ._tobii import TOBII

# Those that are told by their header, in the order in which they are tried.
TABLES = (DATA_VIEWER, *TOBII, *SMI, GAZEPOINT, *PUPIL, EMHMM, MULTIMATCH, PYMOVEMENTS, TIDY)
LAYOUTS = [format.layout for format in TABLES]
BY_LAYOUT = dict(zip(LAYOUTS, TABLES, strict=True))

__all__ = ["BY_LAYOUT", "LAYOUTS", "TIDY", "Format"]
