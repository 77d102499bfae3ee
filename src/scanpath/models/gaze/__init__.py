"""The next-fixation model: features, a readout, history terms, training and sampling."""

from ._classic import classic_features
from ._deep import DeepFeatures
from ._estimator import GazePredictor

__all__ = ["DeepFeatures", "GazePredictor", "classic_features"]
