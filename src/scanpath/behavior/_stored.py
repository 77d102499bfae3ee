"""A learned model as the named arrays of a file."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from .._checks import check_array
from ..hmm import check_positive_definite
from ._chains import Chains
from ._decisions import Outcomes, Tables
from ._gaussians import Gaussians
from ._log import END


def to_arrays(chains: Chains, tables: Tables, outcomes: Outcomes) -> dict[str, Any]:
    records: dict[str, Any] = {"chains": chains, "tables": tables, "outcomes": outcomes}
    records |= {"dynamics": chains.dynamics, "configuration": chains.configuration}
    return {
        f"{prefix}_{name}": array
        for prefix, record in records.items()
        for name, array in record._asdict().items()
        if isinstance(array, np.ndarray)
    }


def from_arrays(
    arrays: Mapping[str, Any], n_states: int, n_actions: int
) -> tuple[Chains, Tables, Outcomes]:
    def floats(name: str, *shape: int | str) -> Any:
        return check_array(name, arrays[name], shape)

    def chances(name: str, *shape: int | str) -> Any:
        if not (array := floats(name, *shape)).size or array.min() <= 0 or array.max() > 1 + 1e-9:
            raise ValueError(f"{name} must be probabilities")
        return array

    def positions(name: str, n: int, end: int, low: int = 0) -> Any:
        array = check_array(name, arrays[name], (n,), np.intp)
        if array.min() < low or array.max() >= end:
            raise ValueError(f"{name} must be from {low} to {end - 1}")
        return array

    def gaussians(prefix: str, n: int) -> Gaussians:
        width = len(weights := floats(f"{prefix}_weights", "n"))
        covariances = floats(f"{prefix}_covariances", n, width, width)
        if width:
            check_positive_definite(f"{prefix}_covariances", covariances)
        return Gaussians(floats(f"{prefix}_means", n, width), covariances, weights)

    n, n_x, n_w = (start := chances("chains_start", "n", "j", "i")).shape
    chains = Chains(
        start,
        chances("chains_configuration_moves", n, n_x, n_w, n_w),
        chances("chains_dynamics_moves", n, n_x, n_w, n_x),
        gaussians("dynamics", n * n_x),
        gaussians("configuration", n * n_w),
    )
    n_outcomes, n_behaviors = (outcome := chances("tables_outcome", "n", "b")).shape
    behavior = positions("tables_behavior", n, n_behaviors)
    outcomes = Outcomes(
        positions("outcomes_state", n_outcomes, n_states),
        positions("outcomes_action", n_outcomes, n_actions),
        positions("outcomes_next_state", n_outcomes, n_states, END),
        floats("outcomes_reward", n_outcomes),
    )
    context, tries = chances("tables_context", n_states, n), floats("tables_tries", *outcome.shape)
    return chains, Tables(behavior, context, outcome, tries.clip(0)), outcomes
