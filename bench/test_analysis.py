import numpy as np
import pandas as pd
import pytest
from scipy.special import gammaln

import scanpath as sp
from scanpath.analysis._strategies import Strategies
from scanpath.metrics._closeness import between_groups


@pytest.fixture(scope="module")
def faces(real_data):
    return pd.read_csv(real_data / "studies" / "blindspot_faces.csv")


def between_groups_in_numpy(points, members):
    """Half of the pairs, in float32 blocks that stay in the cache, with distances from BLAS."""
    squares, sums = (points**2).sum(axis=1, keepdims=True), 0
    left, right = (
        np.hstack([2 * points, -squares, squares**0]),
        np.hstack([points, squares**0, -squares]),
    )
    for i in range(0, len(points), 256):
        for j in range(i, len(points), 256):
            block = left[i : i + 256] @ right[j : j + 256].T
            np.exp(np.maximum(block, -40, out=block), out=block)
            part = members[i : i + 256].T @ block @ members[j : j + 256]
            sums = sums + (part if i == j else part + part.T)
    return sums


@pytest.mark.parametrize("entrant", ["scanpath", "NumPy, pair by pair"])
@pytest.mark.parametrize("n_copies", [1, 4])
def test_closeness(race, faces, entrant, n_copies):
    faces = pd.concat([faces] * n_copies).sort_values("subject", kind="stable")
    places = (faces[["x", "y"]].to_numpy() - 195) / 26
    ends, subjects = np.hstack([places[:-1], places[1:]]), pd.factorize(faces["subject"])[0][1:]
    ours = lambda: between_groups(ends, np.ones(len(ends)), subjects, 30)  # noqa: E731
    arrays = ends.astype(np.float32), np.eye(30, dtype=np.float32)[subjects]
    function = ours if entrant == "scanpath" else lambda: between_groups_in_numpy(*arrays)
    sums = race(
        f"Closeness of {len(ends):,} saccades, by observer", entrant, function, target=2, rounds=5
    )
    np.testing.assert_allclose(sums, ours(), rtol=1e-3)


def climb_in_numpy(model, counts, labels):
    totals = model.prior + (counts.T @ np.eye(2)[labels]).T
    rows = [(row.indices, row.data) for row in (counts[[i]] for i in range(len(labels)))]
    observer = n_settled = 0
    while n_settled < len(labels):
        (columns, numbers), own = rows[observer], labels[observer]
        others = totals[:, columns]
        others[own] -= numbers
        best = ((gammaln(others + numbers) - gammaln(others)) @ model.signs[columns]).argmax()
        if best != own and (labels == own).sum() > 1:
            totals[own, columns] -= numbers
            totals[best, columns] += numbers
            labels[observer], n_settled = best, 0
        observer, n_settled = (observer + 1) % len(labels), n_settled + 1
    return gammaln(totals).sum(axis=0) @ model.signs, labels


@pytest.mark.parametrize("entrant", ["scanpath", "SciPy's gammaln"])
def test_clustering(race, osie, entrant):
    data = osie.select(split="test")
    model = Strategies(data, sp.discover_aois(data, by=()), [])
    counts = model.counts(np.arange(15))

    def ours():
        return model.cluster(counts, 2, 20, np.random.default_rng(0))

    def theirs():
        rng = np.random.default_rng(0)
        ends = (climb_in_numpy(model, counts, rng.permutation(15) % 2) for _ in range(20))
        return max(ends, key=lambda end: round(end[0], 6))[1]

    row = "Clustering OSIE `test`'s observers from 20 starts"
    labels = race(row, entrant, ours if entrant == "scanpath" else theirs, target=2, rounds=5)
    assert len(set(labels ^ ours())) == 1


@pytest.mark.parametrize("copied", ["trial", "subject"])
@pytest.mark.parametrize("entrant", ["scanpath", "Ten runs on the study"])
def test_growth_of_compare(race, faces, copied, entrant):
    """Ten times the fixations may take 12 times as long, which is a ratio of 0.83."""
    n_copies = 10 if entrant == "scanpath" else 1
    copies = (
        faces.assign(**{copied: faces[copied].astype(str) + f"-{i}"}) for i in range(n_copies)
    )
    data = sp.read(pd.concat(copies), image_size=(390, 390), pixels_per_degree=13)
    row = f"`compare` on a face study with ten times the {copied}s, on two cores"
    run = lambda: sp.compare(data, "culture", n_permutations=9999)  # noqa: E731
    race(row, entrant, run, target=0.83, share=n_copies / 10, n_cores=2, rounds=5)
