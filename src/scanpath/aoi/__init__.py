"""Areas of interest, found by fitting an HMM to the scanpaths on an image."""

from ._discover import AOISet, discover_aois
from ._model import AOIModel

__all__ = ["AOIModel", "AOISet", "discover_aois"]
