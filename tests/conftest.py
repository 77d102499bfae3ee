import os
from pathlib import Path

import numpy as np
import pytest
from hypothesis import settings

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
