import os
from pathlib import Path

import numpy as np
import pytest
from hypothesis import settings

from scanpath import GazeData, Stimulus, _ext
from scanpath._execution import _threads

settings.register_profile("seeded", derandomize=True, max_examples=30, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture(scope="session")
def real_data():
    """The folder of real recordings."""
    folder = os.environ.get("SCANPATH_DATA")
    if not folder or not Path(folder, "osie").is_dir():
        pytest.skip("needs real recordings: set SCANPATH_DATA to the folder that holds osie/")
    return Path(folder)


@pytest.fixture(params=["baseline", "avx2"])
def build(request, monkeypatch):
    """Runs a test on each build of the kernels."""
    if request.param not in _ext.AVAILABLE_BUILDS:
        pytest.skip(f"this processor cannot run the {request.param} build")
    monkeypatch.setattr(_ext, "build", request.param)
    return request.param


@pytest.fixture(params=[1, 2], ids=["1-thread", "2-threads"])
def n_jobs(request, build, monkeypatch):
    """Runs a test on each build and thread count. Small inputs are made to use the threads."""
    monkeypatch.setattr(_threads, "_FEWEST_USEFUL", request.param)
    return request.param


@pytest.fixture(scope="session")
def squares():
    """A simulated study: each task looks at its own kind of patch, placed anew on each image."""
    rng = np.random.default_rng(1)
    y, x = np.indices((40, 40))
    textures = {"bars": x // 4 % 2 * 255, "rings": np.hypot(x - 20, y - 20) // 4 % 2 * 255}
    parts = []
    for number in range(16):
        image = rng.integers(120, 136, (192, 288, 3), np.uint8)
        slots = rng.permutation([(x, y) for x in (48, 144, 240) for y in (48, 144)])
        centers = dict(zip(textures, slots + rng.integers(-15, 16, (6, 2)), strict=False))
        for task, (cx, cy) in centers.items():
            image[cy - 20 : cy + 20, cx - 20 : cx + 20] = textures[task][..., None]
        split = "train" if number < 12 else "validation" if number < 14 else "test"
        stimulus = Stimulus(f"{number:02}.png", 288, 192, 24, split, image)
        for task, center in centers.items():
            paths = [rng.normal(center, 8, (length, 2)) for length in (1, 3, 4, 4, 5, 7)]
            parts.append(GazeData.from_paths(paths, stimulus, task=task))
    return GazeData.concat(parts)
