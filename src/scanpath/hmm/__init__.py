"""Hidden Markov models with full-covariance Gaussian emissions."""

from ._estimator import Decoding, GaussianHMM, Sample
from ._many import HMMFits, fit_many
from ._parameters import HMMParameters

__all__ = ["Decoding", "GaussianHMM", "HMMFits", "HMMParameters", "Sample", "fit_many"]
