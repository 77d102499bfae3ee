"""scanpath solve"""

import math
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from .._errors import InputError
from ._options import Jobs, Json, Overwrite, Quiet
from ._output import note, show_json, show_table


def solve(
    path: Annotated[Path, Argument(metavar="MODEL", help="A POMDP or MDP in Cassandra's format.")],
    output: Annotated[
        Path | None,
        Option("--output", "-o", help="Write the policy: .alpha for a POMDP, CSV for an MDP."),
    ] = None,
    method: Annotated[
        str | None,
        Option(help="point-based, qmdp or mdp; for an MDP, value-iteration or policy-iteration."),
    ] = None,
    horizon: Annotated[int | None, Option(help="The number of steps.  [default: no end]")] = None,
    time_limit: Annotated[float, Option(help="In seconds.")] = 60,
    precision: Annotated[float | None, Option(help="Stop at this gap.  [default: 0.001]")] = None,
    n_jobs: Jobs = None,
    quiet: Quiet = False,
    overwrite: Overwrite = False,
    as_json: Json = False,
) -> None:
    """Find a policy for a decision process, with bounds on its value."""
    from .. import planning
    from .._storage import Output

    if output and method == "mdp":
        raise InputError("--output cannot hold a policy that acts on the likeliest state.")
    policy = output and Output(output.parent, [output.name], inputs=[path], overwrite=overwrite)
    model = planning.read_pomdp(path)
    solution: Any = planning.solve(
        model,
        method=method,
        horizon=horizon,
        time_limit=time_limit,
        precision=precision,
        n_jobs=n_jobs,
        progress=not quiet,
    )
    facts: dict[str, Any] = {"states": len(model.states), "actions": len(model.actions)}
    facts |= {"lower": solution.lower, "upper": solution.upper, "converged": solution.converged}
    if isinstance(solution, planning.Policy):
        facts |= {"vectors": len(solution.vectors), "first_action": solution.act(model.start)}
    if output and policy:
        with policy.staged() as folder:
            _write_policy(model, solution, folder / output.name)
    facts = {name: None if fact == -math.inf else fact for name, fact in facts.items()}
    if as_json:
        show_json(facts)
    else:
        show_table((name, "unknown" if fact is None else fact) for name, fact in facts.items())
    if output:
        note(f"Wrote {output}")


def _write_policy(model: Any, solution: Any, path: Path) -> None:
    import pandas as pd

    from .. import planning
    from .._tables import write_csv

    if isinstance(solution, planning.Policy):
        planning.write_alpha(solution, path)
    else:
        actions = [solution.act(state) for state in model.states]
        columns = {"state": list(model.states), "action": actions, "value": solution.values}
        write_csv(pd.DataFrame(columns), path)
