import numpy as np
from numpy.typing import NDArray

_Floats = NDArray[np.float64]

def smooth(
    log_emissions: _Floats,
    offsets: NDArray[np.intp],
    chain: _Floats,
    weights: _Floats | None,
    log_densities: _Floats,
    posteriors: _Floats | None,
    transitions: _Floats | None,
) -> bool:
    """Forward-backward on (N, K) emissions. `chain` is the start vector, then the transitions.

    With a weight for each row, constant within a sequence, it also fills the unweighted
    `posteriors` and adds the weighted counts to `transitions`. False if memory ran out.
    """

def noisy_gaussians(
    points: _Floats,
    noise: _Floats,
    means: _Floats,
    covariances: _Floats,
    values: _Floats,
    first: _Floats | None,
    second: _Floats | None,
    n_threads: int,
) -> bool:
    """Fill (N, K) `values` with log N(point; mean, S), where S is covariance + noise.

    Given `first` and `second`, `values` are weights instead. With u = inv(S) (point - mean), the
    sums of u and of the lower triangle of u u' - inv(S) are added. False if memory ran out.
    """
