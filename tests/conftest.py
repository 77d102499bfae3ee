import os
from pathlib import Path

import numpy as np
import pytest
from hypothesis import settings

from scanpath import _ext, _parallel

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
    monkeypatch.setattr(_parallel, "_FEWEST_USEFUL", request.param)
    return request.param
