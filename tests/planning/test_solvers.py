import itertools
import time
from functools import partial
from pathlib import Path

import handwashing
import numpy as np
import pytest
from hypothesis import given, strategies as st
from numpy.testing import assert_allclose
from scipy import sparse

from scanpath import InputError, _ext
from scanpath._reference import planning as reference
from scanpath.planning import MDP, POMDP, _bounds, read_pomdp, solve
from scanpath.planning._arrays import parts

DOORS = Path(__file__).parent / "models" / "doors.pomdp"


def arrays(rng, n_states=5, n_actions=3, n_observations=3, density=0.6):
    def chances(width):
        table = rng.random((n_actions, n_states, width))
        table *= (rng.random(table.shape) < density) | (table == table.max(2, keepdims=True))
        return table / table.sum(axis=2, keepdims=True)

    return chances(n_states), chances(n_observations), rng.normal(size=(n_states, n_actions))


def dense(model):
    shape = len(model.actions), len(model.states), -1
    matrices = (m.toarray().reshape(shape) for m in (model.transitions, model.emissions))
    return *matrices, model.rewards, model.discount


def exact(model, belief, horizon):
    """Enumerate every history."""
    later = partial(exact, model, horizon=horizon - 1)
    return reference.back_up(*model, belief, later) if horizon else 0


@pytest.mark.parametrize("method", ["value-iteration", "policy-iteration"])
def test_mdp_equals_the_best_of_all_policies(rng, n_jobs, method):
    moves, _, rewards = arrays(rng)
    states = np.arange(5)
    best = np.max(
        [
            np.linalg.solve(np.eye(5) - 0.9 * moves[policy, states], rewards[states, policy])
            for policy in itertools.product(range(3), repeat=5)
        ],
        axis=0,
    )
    model = MDP([sparse.coo_array(m) for m in moves], rewards, discount=0.9, actions="abc")
    found = solve(model, method=method, precision=1e-10, n_jobs=n_jobs)
    q = reference.action_values(moves, rewards, 0.9, best)
    assert_allclose(found.q_values, q, atol=1e-9)
    assert [found.act(state) for state in states] == ["abc"[a] for a in q.argmax(axis=1)]
    rough = solve(model, method=method, precision=0.5)
    assert rough.lower < best.mean() < rough.upper


@pytest.mark.parametrize("density", [0.2, 1])
def test_mdp_to_a_horizon_equals_reference(rng, n_jobs, density):
    (moves, _, rewards), values = arrays(rng, 37, density=density), np.zeros(37)
    found = solve(MDP(moves, rewards, discount=1), horizon=4, n_jobs=n_jobs)
    for step in 3, 2, 1, 0:
        q = reference.action_values(moves, rewards, 1, values)
        values = q.max(axis=1)
        assert found.act(9, step=step) == q[9].argmax()
    assert_allclose(found.values, values, atol=1e-12)


def test_backups_equal_reference(rng, build, monkeypatch):
    monkeypatch.setattr(_bounds, "_ROOM", 4)  # so that points are sorted and retired often
    model = POMDP(*arrays(rng, 7), discount=0.9)
    low, high = np.full((7, 3), -30.0), 30 + rng.random((7, 3))
    bounds, points = _bounds.Bounds(low, high), []
    kernel = _ext.pomdp.Search(
        *parts(model.transitions), *parts(model.emissions), model.rewards, 0.9, 3
    )
    for _ in range(80):
        belief = np.zeros(7)
        belief[rng.choice(7, 4, replace=False)] = rng.dirichlet(np.ones(4))
        bounds.make_room(kernel, np.inf)
        below = partial(reference.lower_bound, bounds.vectors()[0])
        above = partial(reference.upper_bound, high, points)
        assert_allclose(
            kernel.bounds(bounds.view, belief), (below(belief), above(belief)), atol=1e-9
        )
        lower = max(below(belief), reference.back_up(*dense(model), belief, below))
        upper = min(above(belief), reference.back_up(*dense(model), belief, above))
        assert_allclose(kernel.back_up(bounds.view, bounds.view, belief), (lower, upper), atol=1e-9)
        assert reference.lower_bound(bounds.vectors()[0], belief) == pytest.approx(lower, abs=1e-9)
        points.append((belief, upper))


@given(st.integers(0, 10**6), st.integers(1, 4), st.sampled_from([0, 0.5, 1]), st.integers(1, 4))
def test_a_horizon_equals_enumeration(seed, n_states, discount, horizon):
    model = POMDP(*arrays(np.random.default_rng(seed), n_states, 2, 2), discount=discount)
    value = exact(dense(model), model.start, horizon)
    policy = solve(model, horizon=horizon, precision=1e-9)
    assert_allclose([policy.lower, policy.upper], value, atol=1e-7)
    assert solve(model, horizon=horizon, method="qmdp").upper >= value - 1e-9


@given(st.integers(0, 10**6))
def test_early_bounds_hold(seed):
    model = POMDP(*arrays(np.random.default_rng(seed), 3, 2, 2), discount=0.6)
    close = solve(model, horizon=40, precision=1e-4)
    for early in solve(model, precision=0.3), solve(model, time_limit=1e-9):
        assert early.lower <= close.upper + 1e-7
        assert early.upper >= close.lower - 1e-7


def test_the_tiger():
    model = read_pomdp(DOORS)
    policy = solve(model)
    assert policy.converged
    assert policy.lower - 1e-6 <= 19.371368 <= policy.upper + 1e-6
    heard = model.update(model.start, "listen", "growl-left")
    assert_allclose(heard, [0.85, 0.15])
    twice = model.update(heard, "listen", "growl-left")
    assert [policy.act(heard), policy.act(twice)] == ["listen", "open-right"]
    assert solve(model, method="mdp").act(heard) == "open-right"
    run = model.simulate(policy, n_episodes=4000)
    assert run.mean == pytest.approx(19.37, abs=3 * run.standard_error)
    assert model.simulate("listen", n_steps=2).mean == pytest.approx(-1.95)


def test_the_time_limit_and_progress(rng):
    model, calls = POMDP(*arrays(rng, 40, 4, 6), discount=0.999), []
    began = time.perf_counter()
    policy = solve(model, time_limit=0.3, precision=0, progress=lambda *call: calls.append(call))
    assert time.perf_counter() - began < 10
    assert not policy.converged
    assert calls[-1] == ("Solving", 100, 100)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: MDP([[[0.5, 0.4], [0, 1]]], [[0], [0]], discount=0.5), "action 0 and state 0"),
        (lambda: MDP([[[2, -1], [0, 1]]], [[0], [0]], discount=0.5), "probabilities"),
        (lambda: MDP([np.eye(2)], [[0, 0]], discount=0.5), "rewards must have shape"),
        (lambda: MDP([np.eye(2)], [[0], [0]], discount=0.5, states="aa"), "distinct"),
        (lambda: solve(MDP([np.eye(2)], [[0], [0]], discount=1)), "horizon="),
        (lambda: POMDP([np.eye(2)], [np.eye(3)], [[0], [0]], discount=1), "emissions must"),
        (
            lambda: POMDP([np.eye(2)], [np.eye(2)], [[0], [0]], discount=1).update([1, 0], 0, 1),
            "cannot follow",
        ),
        (lambda: solve(read_pomdp(DOORS)).act([1, 1]), "sum to 1"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(InputError, match=message):
        call()


# Exact values are pomdp-solve's, and intervals are SARSOP's.
KNOWN = {
    "tiger.95": 19.371368, "tiger.aaai": 1.933439, "1d": 1.260344, "4x4": 3.732336,
    "cheese.95": 3.486207, "loadunload": 4.563306, "light_maze": 0.95**3,
    "4x3.95": (1.88988, 1.89085), "network": (293.185, 293.67), "hallway": (0.971, 1.219),
    "tagAvoid": (-6.328, -1.366), "rocksample_5_4": (32.43, 38.36), "handwashing": (14.49, 24.38),
}  # fmt: skip


@pytest.mark.parametrize(("name", "known"), KNOWN.items())
def test_standard_models(real_data, name, known):
    model = read_pomdp(real_data / "pomdp" / f"{name}.pomdp")
    policy = solve(model, time_limit=0.5 if np.ndim(known) else 60)
    assert policy.lower <= np.max(known) + 1e-4
    assert policy.upper >= np.min(known) - 1e-4
    assert np.ndim(known) or policy.upper - policy.lower <= 1e-3
    run = model.simulate(policy, n_episodes=300)
    assert run.mean >= policy.lower - 4 * run.standard_error - 1e-3 * abs(policy.lower)


def test_cheng_equals_enumeration(real_data):
    model = read_pomdp(real_data / "pomdp" / "cheng.D3-5.pomdp")
    policy = solve(model, horizon=5, precision=1e-9)
    assert_allclose([policy.lower, policy.upper], exact(dense(model), model.start, 5), atol=1e-7)


@pytest.mark.slow
def test_handwashing_beats_the_simple_policies(real_data):
    runs = handwashing.compare(read_pomdp(real_data / "pomdp" / "handwashing.pomdp"), 1, 3000)
    for name in "never prompting", "always prompting", "MDP approximation":
        lead = runs["POMDP"].returns - runs[name].returns  # the same users, so the errors pair up
        assert lead.mean() > 2 * lead.std() / np.sqrt(len(lead)), name


def test_messages_name_the_argument_at_fault(rng):
    model = POMDP(*arrays(rng), discount=1 - 1e-8)
    with pytest.raises(InputError, match="n_episodes times n_steps"):
        model.simulate(0)
    with pytest.raises(InputError, match="n_steps must be a whole number from 1 to 2"):
        model.simulate(solve(model, horizon=2), n_steps=3)
    with pytest.raises(InputError, match="states must be a list of names"):
        POMDP(*arrays(rng), discount=0.5, states=5)


def test_bounds_that_differ_by_rounding_have_converged():
    model = POMDP([np.eye(2)] * 2, [np.ones((2, 1))] * 2, [[1e20, 0], [0, -1e20]], discount=0.9)
    assert solve(model, time_limit=5).converged


@pytest.mark.parametrize("method", ["value-iteration", "policy-iteration"])
def test_mdp_with_rows_of_every_length_is_a_fixed_point_of_the_reference(rng, n_jobs, method):
    moves = rng.random((3, 43, 43)) * (rng.random((3, 43, 43)) < 0.08) + np.eye(43)
    moves[1, 20], moves[2, 42, :30] = 1, 1
    moves /= moves.sum(axis=2, keepdims=True)
    rewards = rng.normal(size=(43, 3))
    model = MDP(moves, rewards, discount=0.95)
    found = solve(model, method=method, precision=1e-11, n_jobs=n_jobs)
    q = reference.action_values(moves, rewards, 0.95, found.values)
    assert_allclose(found.values, q.max(axis=1), atol=1e-9)
    assert (found.policies[0] == q.argmax(axis=1)).all()
