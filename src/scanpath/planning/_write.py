"""Writing Cassandra's .pomdp and .alpha files."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from .._errors import InputError
from .._storage import atomic_path
from .._types import PathLike
from ._arrays import Names, row_numbers
from ._mdp import MDP
from ._policy import Policy
from ._pomdp import POMDP

_RESERVED = re.compile(
    "discount|values|states|actions|observations|[TOR]|uniform|identity|reward|cost|start|"
    "include|exclude|reset"
)


def write_pomdp(model: MDP, path: PathLike) -> None:
    """Write a POMDP or an MDP in Cassandra's format.

    The format allows ASCII letters, digits, _ and - in names, after a first letter. Other names
    are respelled.

    Parameters
    ----------
    model : POMDP or MDP
        The model to write.
    path : path
        The file to write. One that exists is replaced.
    """
    if not isinstance(model, MDP):
        raise InputError(f"model must be an MDP or a POMDP; got {type(model).__name__}.")
    _write(path, _model_lines(model))


def write_alpha(policy: Policy, path: PathLike) -> None:
    """Write a policy's vectors in pomdp-solve's .alpha format.

    Parameters
    ----------
    policy : Policy
        A point-based or QMDP policy. With a horizon, only the first step is written.
    path : path
        The file to write. One that exists is replaced.
    """
    if not isinstance(policy, Policy) or policy.trusts:
        raise InputError("An .alpha file holds a POMDP's point-based or QMDP policy, and no other.")
    pairs = zip(*policy.stages[0], strict=True)
    _write(path, (f"{action}\n{_decimals(vector)}\n" for vector, action in pairs))


def _write(path: PathLike, lines: Iterable[str]) -> None:
    with atomic_path(path) as temporary, open(temporary, "w", encoding="ascii") as file:
        file.writelines(f"{line}\n" for line in lines)


def _model_lines(model: MDP) -> Iterator[str]:
    declared = {"states": model.states, "actions": model.actions}
    matrices = {"T": model.transitions}
    if isinstance(model, POMDP):
        declared["observations"], matrices["O"] = model.observations, model.emissions
    words = {kind: _words(names) for kind, names in declared.items()}
    states, actions = words["states"], words["actions"]
    yield f"discount: {_decimals([model.discount])}\nvalues: reward"
    for kind, names in words.items():
        yield f"{kind}: {len(names) if names[0] == '0' else ' '.join(names)}"
    yield f"start: {_decimals(model.start)}\n"
    for letter, matrix in matrices.items():
        columns = states if letter == "T" else words["observations"]
        for row, column, value in zip(
            row_numbers(matrix), matrix.indices, matrix.data, strict=True
        ):
            action, state = divmod(row, len(states))
            fields = f"{actions[action]} : {states[state]} : {columns[column]}"
            yield f"{letter}: {fields} {_decimals([value])}"
    for action, state in np.argwhere(model.rewards.T):
        fields = f"{actions[action]} : {states[state]}" + " : *" * len(matrices)
        yield f"R: {fields} {_decimals([model.rewards[state, action]])}"


def _decimals(values: Iterable[Any]) -> str:
    """Other solvers reject exponents and a bare decimal point."""
    return " ".join(np.format_float_positional(value, trim="0") for value in values)


def _words(names: Names) -> list[str]:
    if names == tuple(range(len(names))):
        return list(map(str, names))
    words: dict[str, None] = {}
    for position, name in enumerate(names):
        plain = unicodedata.normalize("NFKD", str(name)).encode("ascii", "ignore").decode()
        word = re.sub(r"[^\w-]+", "_", plain)
        if not word[:1].isalpha() or _RESERVED.fullmatch(word):
            word = f"x{word}"
        while word in words:
            word += f"_{position}"
        words[word] = None
    return list(words)
