"""A small network from feature grids to the planes that the softmax sums, and its gradient."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..._types import Singles
from ._operators import apply, blur_matrix, resize_matrix

Weights = dict[str, Singles]

N_FIRST, N_HIDDEN = 32, 24
N_CONTEXT = 5  # planes whose weights follow what was looked at
# The planes: priority, centre bias, the context planes, priority near the eyes, and the map alone.
PRIORITY, CENTER, SALIENCY = 0, 1, -1
N_PLANES = N_CONTEXT + 4
_BLURS = (0.7, 2.5)  # degrees
_N_BLURRED = 12
_CENTER_KNOTS = 9
LEVELS = 32  # steps of a stored feature per standard deviation


def initial_weights(channels: Sequence[int], rng: np.random.Generator) -> Weights:
    def normal(*shape: int, gain: float = 1) -> Singles:
        return (rng.normal(size=shape) * gain / np.sqrt(shape[-1])).astype(np.float32)

    weights = {f"input{i}": normal(N_FIRST, n, gain=0.3) for i, n in enumerate(channels)}
    return weights | {
        "first_bias": np.zeros(N_FIRST, np.float32),
        "local": normal(N_HIDDEN, N_FIRST),
        "blurred": normal(len(_BLURS) * _N_BLURRED, N_FIRST),
        "whole": normal(N_HIDDEN, N_FIRST, gain=0.1),
        "hidden_bias": np.full(N_HIDDEN, 0.1, np.float32),
        "output": normal(N_PLANES, N_HIDDEN, gain=0.3),
        "center": np.zeros((2, _CENTER_KNOTS, _CENTER_KNOTS), np.float32),
    }


class Features(NamedTuple):
    """Standardised and stored in a byte each, which is how training keeps them."""

    grids: Iterable[NDArray[np.int8]]  # each (rows, columns, channels)
    shape: tuple[int, int]  # of the model's grid


class Readout:
    """The forward pass for one image. Planes are (n, rows, columns), and `hidden` is flat."""

    def __init__(
        self,
        weights: Mapping[str, Singles],
        features: Features,
        dropout: float = 0,
        rng: np.random.Generator | None = None,
    ) -> None:
        self._weights, (rows, columns) = weights, features.shape
        self._shape, self._inputs = features.shape, []
        first = np.zeros((N_FIRST, rows, columns), np.float32)
        for number, grid in enumerate(features.grids):
            # Dropping whole channels is a mask on the weights, which costs nothing.
            kept = rng.random(grid.shape[2]) >= dropout if rng else np.ones(grid.shape[2])
            mask = np.asarray(kept / (1 - dropout) / LEVELS, np.float32)
            values = grid.reshape(-1, grid.shape[2]).astype(np.float32)
            projected = (weights[f"input{number}"] * mask) @ values.T
            resizing = [
                resize_matrix(*sizes) for sizes in zip(features.shape, grid.shape, strict=False)
            ]
            same = grid.shape[:2] == features.shape
            projected = projected.reshape(N_FIRST, *grid.shape[:2])
            first += projected if same else apply(projected, *resizing)
            self._inputs.append((values, mask, None if same else resizing))
        self._first = np.maximum(first.reshape(N_FIRST, -1) + weights["first_bias"][:, None], 0)

        self._mean = self._first.mean(axis=1)
        hidden = weights["local"] @ self._first
        hidden += (weights["whole"] @ self._mean + weights["hidden_bias"])[:, None]
        hidden += self._blur(weights["blurred"] @ self._first, transposed=False)
        self.hidden = np.maximum(hidden, 0)

        self.planes = (weights["output"] @ self.hidden).reshape(N_PLANES, rows, columns)
        self._spread = [resize_matrix(side, _CENTER_KNOTS) for side in features.shape]
        bias = apply(weights["center"], *self._spread)
        self.planes[CENTER] = bias[0]
        self.planes[SALIENCY] += bias[1]

    def _blur(self, planes: Singles, *, transposed: bool) -> Singles:
        """Each group of hidden units sees the surround at one scale."""
        groups = planes.reshape(len(_BLURS), _N_BLURRED, *self._shape)
        blurred = []
        for group, degrees in zip(groups, _BLURS, strict=True):
            matrices = (blur_matrix(side, degrees) for side in self._shape)
            blurred.append(apply(group, *(m.T if transposed else m for m in matrices)))
        return np.concatenate(blurred).reshape(planes.shape)

    def backward(self, planes: Singles, hidden: Singles) -> Weights:
        """The weights' gradient, given those of the planes and hidden units. Overwrites both."""
        weights = self._weights
        gradient = {"center": apply(planes[[CENTER, SALIENCY]], *(m.T for m in self._spread))}
        planes[CENTER] = 0
        planes = planes.reshape(N_PLANES, -1)
        gradient["output"] = planes @ self.hidden.T
        hidden += weights["output"].T @ planes
        hidden *= self.hidden > 0

        totals, blurred = hidden.sum(axis=1), self._blur(hidden, transposed=True)
        gradient |= {
            "hidden_bias": totals,
            "whole": np.outer(totals, self._mean),
            "local": hidden @ self._first.T,
            "blurred": blurred @ self._first.T,
        }
        first = weights["local"].T @ hidden + weights["blurred"].T @ blurred
        first += (weights["whole"].T @ totals / first.shape[1])[:, None]
        first *= self._first > 0
        gradient["first_bias"] = first.sum(axis=1)
        first = first.reshape(N_FIRST, *self._shape)
        for number, (values, mask, resizing) in enumerate(self._inputs):
            own = first if resizing is None else apply(first, *(m.T for m in resizing))
            gradient[f"input{number}"] = own.reshape(N_FIRST, -1) @ values * mask
        return gradient
