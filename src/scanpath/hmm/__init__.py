"""Hidden Markov models with full-covariance Gaussian emissions."""

from ._estimator import Decoding, GaussianHMM, Sample
from ._many import (
    HMMFits,
    fit_many,
    log_densities_under as log_densities_under,
    posteriors_under as posteriors_under,
)
from ._parameters import (
    HMMParameters,
    check_parameters as check_parameters,
    check_positive_definite as check_positive_definite,
)

__all__ = ["Decoding", "GaussianHMM", "HMMFits", "HMMParameters", "Sample", "fit_many"]
