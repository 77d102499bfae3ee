import numpy as np
import pandas as pd
import pytest

import scanpath as sp


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    """Simulated: 100 observers, 10,000 images and 10 fixations, a subject after another."""
    rng, n = np.random.default_rng(0), 100_000
    one = pd.DataFrame(
        {"stimulus": [f"{i // 10}.jpg" for i in range(n)], "index": np.arange(n) % 10}
    )
    one[["x", "y", "duration_ms"]] = rng.uniform(80, 600, (n, 3)).round(1)
    lines = one.to_csv(index=False, header=False).splitlines(keepends=True)
    path = tmp_path_factory.mktemp("reading") / "fixations.csv"
    with open(path, "w") as file:
        file.write(f"subject,{','.join(one)}\n")
        file.writelines(f"s{subject},".join(["", *lines]) for subject in range(100))
    yield path
    path.unlink()


@pytest.mark.parametrize("entrant", ["scanpath", "pandas.read_csv"])
def test_reading(race, table, entrant):
    entrants = {
        "scanpath": lambda: sp.read(table, image_size=(800, 600), pixels_per_degree=24).n_fixations,
        "pandas.read_csv": lambda: len(pd.read_csv(table)),
    }
    row = "Reading 10 million fixations"
    assert race(row, entrant, entrants[entrant], target=0.5, rounds=5) == 10**7
