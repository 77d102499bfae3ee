"""How good a predictor is, with a floor and a human reference beside every score."""

from ._evaluate import assess, evaluate
from ._outside import PredictedScanpaths, SaliencyMaps
from ._results import Evaluation

__all__ = ["Evaluation", "PredictedScanpaths", "SaliencyMaps", "assess", "evaluate"]
