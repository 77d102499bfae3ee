"""Scanpaths from any map, by winner-take-all and inhibition of return."""

import numpy as np
from numpy.typing import ArrayLike

from .._checks import check_float, check_int
from .._types import Floats
from ..data import Stimulus
from ._grid import Grid
from ._prediction import MapPrediction

RADIUS = 1.0
MEMORY = 9
PROXIMITY = 2.5
_CELL = 0.25


class WinnerTakeAll(MapPrediction):
    """A map whose scanpaths go from peak to peak (Koch & Ullman 1985; Itti, Koch & Niebur 1998).

    Each fixation is the highest place that is not inhibited, weighted towards the current one.
    This takes the outcome of the race between integrate-and-fire units, without simulating it.
    All samples are the same, and `log_density` remains the map's.

    Parameters
    ----------
    weights : (height, width) array
        Non-negative, and in proportion to the probabilities.
    stimulus : Stimulus
        The image that the map covers.
    task : str
        The task that drawn scanpaths are labelled with.
    radius : float
        Of the disc that is inhibited around a fixation, in degrees.
    memory : int
        How many fixations the inhibition lasts.
    proximity : float
        A place's weight falls by a factor of e over so many degrees from the current fixation.

    References
    ----------
    Koch, C., & Ullman, S. (1985). Shifts in selective visual attention: towards the underlying
    neural circuitry. Human Neurobiology, 4, 219-227.

    Itti, L., Koch, C., & Niebur, E. (1998). A model of saliency-based visual attention for rapid
    scene analysis. IEEE Transactions on Pattern Analysis and Machine Intelligence, 20, 1254-1259.

    Examples
    --------
    >>> weights = np.full((40, 80), 0.01)
    >>> weights[10, 10], weights[30, 70] = 3, 1
    >>> WinnerTakeAll(weights, Stimulus("a", 80, 40, 4), proximity=50).sample(1, 2).paths()
    [array([[10.5, 10.5],
           [70.5, 30.5]])]
    """

    def __init__(
        self,
        weights: ArrayLike,
        stimulus: Stimulus,
        task: str = "default",
        *,
        radius: float = RADIUS,
        memory: int = MEMORY,
        proximity: float = PROXIMITY,
    ) -> None:
        super().__init__(weights, stimulus, task)
        self._radius, self._memory = check_float("radius", radius), check_int("memory", memory)
        self._proximity = check_float("proximity", proximity)

    def _fill(self, visited: Floats, rng: np.random.Generator) -> Floats:
        grid, path = Grid.over(self.stimulus, _CELL), visited[0]
        weights = grid.gather(self.saliency * self.saliency.size).ravel() + 1e-30
        places = np.minimum(grid.centers().reshape(-1, 2), np.subtract(self.stimulus.size, 0.5))
        free_from = np.zeros(len(places))
        for step in range(1, len(path)):
            distances = np.hypot(*(places - path[step - 1]).T) / self.stimulus.pixels_per_degree
            if step > 1:
                free_from[distances < self._radius] = step + self._memory
            # If all is inhibited, the places that recover first compete.
            free = free_from <= max(step, free_from.min())
            path[step] = places[(weights * np.exp(-distances / self._proximity) * free).argmax()]
        return np.broadcast_to(path[1:], visited[:, 1:].shape)
