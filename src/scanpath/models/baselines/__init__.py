"""What a model is compared with: blind guesses, published rivals, and the other observers."""

from ._blind import (
    CenterBias,
    CenterDistance,
    Uniform,
    count_places as count_places,
    smooth_places as smooth_places,
)
from ._itti_koch import IttiKoch
from ._judd import Judd
from ._observers import (
    BANDWIDTH as BANDWIDTH,
    CENTER_SHARE as CENTER_SHARE,
    OtherObservers,
    mix as mix,
)
from ._renninger import Renninger

__all__ = [
    "CenterBias",
    "CenterDistance",
    "IttiKoch",
    "Judd",
    "OtherObservers",
    "Renninger",
    "Uniform",
]
