"""Names for the kinds of array and path that the packages pass around."""

import os

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Singles = NDArray[np.float32]
Indices = NDArray[np.intp]
Flags = NDArray[np.bool_]
Bytes = NDArray[np.uint8]
PathLike = str | os.PathLike[str]
