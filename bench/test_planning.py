import numpy as np
import pytest
from quantecon.markov import DiscreteDP
from scipy import sparse

import scanpath as sp

N_STATES, N_ACTIONS, DISCOUNT, PRECISION = 10_000, 4, 0.95, 1e-6
# SARSOP's bounds after ten seconds on a machine of this kind.
SARSOP = {
    "network": (293.185, 293.67),
    "hallway": (0.971, 1.219),
    "tagAvoid": (-6.328, -1.366),
    "rocksample_5_4": (32.43, 38.36),
    "handwashing": (14.49, 24.38),
}


@pytest.mark.parametrize("kind", ["random", "grid"])
@pytest.mark.parametrize("entrant", ["scanpath", "quantecon"])
@pytest.mark.parametrize(
    ("method", "theirs"),
    [("value-iteration", "value_iteration"), ("policy-iteration", "modified_policy_iteration")],
)
def test_mdp(race, method, theirs, entrant, kind):
    """Five successors: anywhere, which mixes fast, or the neighbours on a torus, which does not."""
    rng, rows = np.random.default_rng(0), np.arange(N_STATES * N_ACTIONS).repeat(5)
    columns = rng.integers(N_STATES, size=len(rows))
    if kind == "grid":
        columns = (rows // N_ACTIONS + np.resize([0, 1, -1, 100, -100], len(rows))) % N_STATES
    chances = rng.dirichlet(np.ones(5), len(rows) // 5).ravel()
    moves, rewards = (
        sparse.csr_matrix((chances, (rows, columns))),
        rng.random((N_STATES, N_ACTIONS)),
    )
    ours = sp.planning.MDP(
        [moves[a::N_ACTIONS] for a in range(N_ACTIONS)], rewards, discount=DISCOUNT
    )
    peer = DiscreteDP(rewards.ravel(), moves, DISCOUNT, *np.indices(rewards.shape).reshape(2, -1))
    entrants = {
        "scanpath": lambda: sp.planning.solve(ours, method=method, precision=PRECISION).values,
        "quantecon": lambda: peer.solve(theirs, epsilon=PRECISION, max_iter=10**5).v,
    }
    row = f"MDP by {method.replace('-', ' ')}: 10,000 states, 4 actions, {kind}"
    values = race(row, entrant, entrants[entrant], target=2, rounds=7)
    np.testing.assert_allclose(values, sp.planning.solve(ours).values, atol=PRECISION)


@pytest.mark.parametrize("name", SARSOP)
def test_pomdp(race, remark, real_data, name):
    model = sp.planning.read_pomdp(real_data / "pomdp" / f"{name}.pomdp")
    policy = race(name, "scanpath", lambda: sp.planning.solve(model, time_limit=5), rounds=1)
    low, high = SARSOP[name]
    verdict = "" if policy.lower >= low and policy.upper <= high else " MISSED"
    remark(
        f"POMDP {name}: {policy.lower:.6g} to {policy.upper:.6g} after 5 s, against SARSOP's "
        f"{low} to {high} after 10 s{verdict}"
    )
