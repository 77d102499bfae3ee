import numpy as np
import pytest

from scanpath._reference.hmm import Model


@pytest.fixture
def random_hmm(rng):
    def make(n_states, n_features):
        factors = rng.normal(size=(n_states, n_features, n_features)) / np.sqrt(n_features)
        return Model(
            rng.dirichlet(np.ones(n_states)),
            rng.dirichlet(np.ones(n_states), n_states),
            rng.normal(size=(n_states, n_features)) * 2,
            factors @ factors.transpose(0, 2, 1) + 0.5 * np.eye(n_features),
        )

    return make
