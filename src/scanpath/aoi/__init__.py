"""Areas of interest: found by fitting an HMM to the scanpaths on an image, or drawn by you."""

from ._areas import Areas
from ._discover import discover_aois
from ._files import load_aois
from ._fitted import AOISet
from ._model import AOIModel
from ._regions import Regions
from ._shapes import Polygon, Rectangle
from ._tables import aoi_table, transition_table

__all__ = [
    "AOIModel",
    "AOISet",
    "Areas",
    "Polygon",
    "Rectangle",
    "Regions",
    "aoi_table",
    "discover_aois",
    "load_aois",
    "transition_table",
]
