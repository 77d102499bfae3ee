"""The one entry point for solving."""

from time import perf_counter
from typing import overload

import numpy as np

from .._checks import check_choice, check_float, check_int
from .._errors import InputError, Option
from .._execution import Execution, Progress
from ._arrays import MAX_ENTRIES
from ._mdp import MDP, MDPSolution, Sweeps, solve_discounted, solve_to_horizon
from ._policy import Policy
from ._pomdp import POMDP
from ._search import search

POMDP_METHODS = ("point-based", "qmdp", "mdp")
MDP_METHODS = ("value-iteration", "policy-iteration")
MAX_HORIZON = 10_000


@overload
def solve(  # type: ignore[overload-overlap]
    model: POMDP,
    *,
    method: str | None = ...,
    horizon: int | None = ...,
    time_limit: float = ...,
    precision: float | None = ...,
    n_jobs: int | None = ...,
    progress: Progress = ...,
) -> Policy: ...
@overload
def solve(
    model: MDP,
    *,
    method: str | None = ...,
    horizon: int | None = ...,
    time_limit: float = ...,
    precision: float | None = ...,
    n_jobs: int | None = ...,
    progress: Progress = ...,
) -> MDPSolution: ...
def solve(
    model: MDP,
    *,
    method: str | None = None,
    horizon: int | None = None,
    time_limit: float = 60,
    precision: float | None = None,
    n_jobs: int | None = None,
    progress: Progress = False,
) -> Policy | MDPSolution:
    """Find the best way to act, with bounds on what that earns.

    Parameters
    ----------
    model : POMDP or MDP
        The problem to solve.
    method : str, optional
        For a POMDP, "point-based" (the default); "qmdp", which weighs the MDP's action values by
        the belief; or "mdp", which acts on the likeliest state. Those two give no lower bound. For
        an MDP, "value-iteration" (the default) or modified "policy-iteration".
    horizon : int, optional
        The number of steps. By default there is no end, which needs a discount below 1.
    time_limit : float
        Seconds after which to stop with the bounds reached so far.
    precision : float, optional
        Stop when the bounds are this close: by default 1e-3 for the search, and 1e-8 otherwise.
    n_jobs : int, optional
        Threads for an MDP's sweeps. The point-based search uses one.
    progress : bool or callable
        Of the search, in hundredths of the time limit.

    Returns
    -------
    Policy for a POMDP, MDPSolution for an MDP
        Both have `lower`, `upper`, `converged` and `act`.

    References
    ----------
    Smith & Simmons (2005). Point-based POMDP algorithms: Improved analysis and implementation. UAI.

    Littman, Cassandra & Kaelbling (1995). Learning policies for partially observable environments:
    Scaling up. ICML.

    Puterman (1994). Markov Decision Processes. Wiley.

    Examples
    --------
    >>> solution = solve(MDP([np.eye(2), np.eye(2)[::-1]], [[0, 0], [1, 0]], discount=0.5))
    >>> solution.values.round(6).tolist(), solution.act(0)
    ([1.0, 2.0], 1)
    """
    if not isinstance(model, MDP):
        raise InputError(f"model must be an MDP or a POMDP; got {type(model).__name__}.")
    methods = POMDP_METHODS if isinstance(model, POMDP) else MDP_METHODS
    method = check_choice("method", methods[0] if method is None else method, methods)
    if horizon is not None:
        most = min(MAX_HORIZON, MAX_ENTRIES // (model.rewards.size + 32 * len(model.states)))
        horizon = check_int("horizon", horizon, high=max(most, 1))
    elif model.discount == 1:
        raise InputError(
            "A model with discount 1 needs a number of steps. Pass " + Option("horizon") + "."
        )
    began, time_limit = perf_counter(), check_float("time_limit", time_limit)
    default = 1e-3 if method == "point-based" else 1e-8
    precision = check_float(
        "precision", default if precision is None else precision, allow_zero=True
    )

    if isinstance(model, POMDP) and method == "point-based":
        with Execution(n_jobs, progress).track("Solving", 100) as advance:
            done = 0

            def report() -> None:
                nonlocal done
                if (share := min(int(100 * (perf_counter() - began) / time_limit), 100)) > done:
                    advance(share - done)
                    done = share

            return search(model, horizon, precision, began + time_limit, report)
    if isinstance(model, POMDP):
        return _visible_state(
            model, horizon, precision, began + time_limit, n_jobs, method == "mdp"
        )
    if horizon:
        return solve_to_horizon(model, horizon, n_jobs)
    return solve_discounted(
        model, precision, began + time_limit, n_jobs, method == "policy-iteration"
    )


def _visible_state(
    model: POMDP,
    horizon: int | None,
    precision: float,
    deadline: float,
    n_jobs: int | None,
    trusts: bool,
) -> Policy:
    """The MDP's action values, as vectors."""
    if horizon:
        sweeps = Sweeps(model, n_jobs)
        tables = [sweeps.q.copy() for _ in sweeps.steps(horizon)][::-1]
    else:
        solution = solve_discounted(model, precision, deadline, n_jobs)
        tables = [solution.q_values + (solution.upper - solution.lower) / 2]
    stages = [(q.T, np.arange(len(model.actions))) for q in tables]
    upper = float((model.start @ tables[0]).max())
    return Policy(model.actions, stages, upper=upper, horizon=horizon, trusts=trusts)
