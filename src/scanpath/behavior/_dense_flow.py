"""Dense flow between two frames, split into the camera's motion and what moves before it."""

from typing import Any

import numpy as np

from .._checks import optional_import
from .._types import Bytes, Singles

_BLUR, _WINDOW = (5, 5), (15, 15)
_QUIETEST = 0.1  # the least noise, in squared grey levels
_SIGNIFICANT = 6  # times the noise
_ASIDE = np.array([4, 3], np.float32)[:, None, None]


class DenseFlow:
    """OpenCV's DIS flow, kept only where the frames bear it out. Elsewhere it is a guess."""

    def __init__(self) -> None:
        self._cv2 = cv2 = optional_import("cv2", "video", "The plain projection")
        self._estimator = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST)
        self._estimator.setFinestScale(1)
        self._estimator.setVariationalRefinementIterations(3)

    def __call__(self, earlier: Bytes, later: Bytes) -> tuple[Singles, Singles]:
        """The (2, height, width) flow less the camera's, and the camera's (2, 1, 1), in pixels."""
        cv2 = self._cv2
        before, after = (cv2.blur(frame.astype(np.float32), _BLUR) for frame in (earlier, later))
        places = np.indices(before.shape, np.float32)[::-1]

        def change(flow: Singles) -> Singles:
            x, y = places + flow
            return cv2.remap(after, x, y, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE) - before

        def unexplained(flow: Singles) -> Singles:
            return self._pool(change(flow) ** 2)

        flow = self._estimator.calc(earlier, later, None).transpose(2, 0, 1)
        after -= _typical(change(flow))  # exposure and lighting flicker
        camera = np.array([_typical(plane) for plane in flow], np.float32)[:, None, None]
        left = unexplained(camera)
        # A background that fits a wrong shift as well is blank, and shows no motion of the camera.
        if _typical(unexplained(camera + _ASIDE)) < 2 * (_typical(left) + _QUIETEST):
            left = unexplained(camera := np.zeros_like(camera))
        flow = flow - self._error(before, change(flow))
        floor = _SIGNIFICANT * (_typical(unexplained(flow)) + _QUIETEST)
        return (flow - camera) * (1 - floor / np.maximum(left, floor)), camera

    def _error(self, image: Singles, change: Singles) -> Singles:
        """A step of Lucas and Kanade's method. DIS is blind where all edges run one way."""
        dy, dx = np.gradient(image)
        xx, xy, yy = self._pool(dx * dx) + 1, self._pool(dx * dy), self._pool(dy * dy) + 1
        xt, yt = self._pool(dx * change), self._pool(dy * change)
        return np.array([yy * xt - xy * yt, xx * yt - xy * xt]) / (xx * yy - xy * xy)

    def _pool(self, plane: Any) -> Singles:
        return self._cv2.blur(plane, _WINDOW)


def _typical(plane: Singles) -> float:
    values = plane[2::4, 2::4].ravel()
    return float(np.partition(values, len(values) // 2)[len(values) // 2])
