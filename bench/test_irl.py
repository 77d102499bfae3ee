import numpy as np
import pytest
from scipy import sparse
from sklearn.cluster import KMeans

from scanpath import irl

ROW = "IRL likelihood and gradient: 136×100 cells, 1,000 actions, 32 features, T = 10"
HEIGHT, WIDTH, START, HORIZON = 100, 136, (68, 50), 10


@pytest.fixture(scope="module")
def problem(osie):
    """Random weights and features, with a vocabulary of real saccades in cells of 0.25°."""
    saccades = np.concatenate([np.diff(path, axis=0) for path in osie.paths()[:1500]]) / 6
    actions = KMeans(1000, n_init=1, max_iter=10, random_state=0).fit(saccades).cluster_centers_
    rng = np.random.default_rng(0)
    weights = rng.normal(0, 0.1, (1000, 32)).astype(np.float32)
    features = rng.normal(size=(HEIGHT, WIDTH, 32)).astype(np.float32)
    return weights, features, actions.round().astype(int)


class SparseBaseline:
    """float32 CSR products and BLAS. The sparsity pattern is built once, outside the timing."""

    def __init__(self, actions):
        y, x = np.divmod(np.arange(HEIGHT * WIDTH), WIDTH)
        x, y = x[:, None] + actions[:, 0], y[:, None] + actions[:, 1]
        valid = (x >= 0) & (x < WIDTH) & (y >= 0) & (y < HEIGHT)
        # Steps off the grid lead to one extra state of no value, so the table needs no packing.
        self.targets = np.where(valid, y * WIDTH + x, HEIGHT * WIDTH).astype(np.int32)
        self.indptr = np.arange(0, self.targets.size + 1, len(actions), dtype=np.int32)

    def __call__(self, weights, features):
        n = HEIGHT * WIDTH
        features = features.reshape(n, -1)
        table = features @ weights.T
        np.exp(table, out=table)
        moves = sparse.csr_array((table.ravel(), self.targets.ravel(), self.indptr), (n, n + 1))

        values, scales = np.zeros((HORIZON + 1, n + 1), np.float32), np.ones(HORIZON + 1)
        values[0, :n] = 1
        for k in range(1, HORIZON + 1):
            values[k, :n] = moves @ values[k - 1]
            scales[k] = values[k].max()
            values[k] /= scales[k]
        start = START[1] * WIDTH + START[0]

        flows = np.zeros((HORIZON, n), np.float32)
        flows[-1, start] = 1 / values[HORIZON, start] / scales[HORIZON]
        for k in range(HORIZON - 1, 0, -1):
            flows[k - 1] = (moves.T @ flows[k])[:n] / scales[k]
        for first in range(0, n, 64):  # small blocks stay in the cache
            rows = slice(first, first + 64)
            pairs = flows[:, rows].T @ values[:-1]
            for row, pair, targets in zip(table[rows], pairs, self.targets[rows], strict=True):
                row *= pair.take(targets, mode="clip")
        return np.log(values[HORIZON, start]) + np.log(scales).sum(), table.T @ features


def test_irl(race, problem):
    result = race(
        ROW, "scanpath", lambda: irl.expected_features(*problem, START, HORIZON, n_jobs=1)
    )
    assert np.isfinite(result.counts).all()


def test_irl_scipy(race, problem):
    weights, features, actions = problem
    baseline = SparseBaseline(actions)
    log_z, counts = race(
        ROW, "SciPy CSR, BLAS", lambda: baseline(weights, features), target=7, rounds=7
    )
    ours = irl.expected_features(*problem, START, HORIZON)
    np.testing.assert_allclose(ours.log_partition, log_z, rtol=1e-5)
    np.testing.assert_allclose(ours.counts, counts, atol=1e-4)
