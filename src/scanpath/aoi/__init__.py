"""Areas of interest: found by fitting an HMM to the scanpaths on an image, or drawn by you."""

from ._areas import Areas
from ._controls import (
    CONDITIONS as CONDITIONS,
    N_RANDOM as N_RANDOM,
    groups_of as groups_of,
    pick_other_images as pick_other_images,
    set_up as set_up,
)
from ._discover import discover_aois
from ._files import load_aois
from ._fitted import AOISet, renamed as renamed
from ._model import AOIModel
from ._regions import Regions
from ._scores import (
    FALSE_ALARM_RATES as FALSE_ALARM_RATES,
    SCALES as SCALES,
    Group as Group,
    Tested as Tested,
    aoi_scores as aoi_scores,
    spatial_scores as spatial_scores,
)
from ._selection import FEWEST_TO_CROSS_VALIDATE as FEWEST_TO_CROSS_VALIDATE
from ._shapes import Polygon, Rectangle
from ._tables import aoi_table, as_areas as as_areas, transition_table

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
