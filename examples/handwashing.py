"""An assistant follows a simulated user through washing hands, and prompts only when that pays.

Usage: python examples/handwashing.py handwashing.pomdp

The model is a flat form of cppo3 from Poupart's Symbolic Perseus. The assistant sees only where
the hands are: not the step, nor whether the user is aware or responsive. Prompts have a cost.
"""

import sys

import numpy as np

import scanpath as sp


def only_prompts(model: sp.planning.POMDP) -> sp.planning.POMDP:
    """The same model, for an assistant that must prompt but may choose how."""
    prompts = [i for i, name in enumerate(model.actions) if name != "nothing"]
    return sp.planning.POMDP(
        [model.of_action(model.transitions, action) for action in prompts],
        [model.of_action(model.emissions, action) for action in prompts],
        model.rewards[:, prompts],
        discount=model.discount,
        start=model.start,
        actions=[model.actions[action] for action in prompts],
    )


def compare(
    model: sp.planning.POMDP, time_limit: float = 5, n_episodes: int = 4000
) -> dict[str, sp.planning.Simulation]:
    policies = {
        "POMDP": sp.planning.solve(model, time_limit=time_limit),
        "QMDP": sp.planning.solve(model, method="qmdp"),
        "MDP approximation": sp.planning.solve(model, method="mdp"),
        "always prompting": sp.planning.solve(only_prompts(model), time_limit=time_limit),
        "never prompting": "nothing",
    }
    return {name: model.simulate(p, n_episodes=n_episodes) for name, p in policies.items()}


def main(path: str) -> None:
    model = sp.planning.read_pomdp(path)
    runs = compare(model)
    for name, run in runs.items():
        prompts = np.mean(run.actions[:, :15] != model.actions.index("nothing"))
        earned = f"{run.mean:.2f} ± {run.standard_error:.2f}"
        print(f"{name}: earns {earned}, and prompts at {prompts:.0%} of the first 15 steps")
    print("\nOne user:")
    run = runs["POMDP"]
    for state, action, seen in zip(*(table[0, :15] for table in run[1:]), strict=True):
        print(f"{model.states[state]:18} {model.actions[action]:14} {model.observations[seen]}")


if __name__ == "__main__":
    main(sys.argv[1])
