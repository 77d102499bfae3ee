"""The log of decisions: a row for each clip that was seen and acted on."""

import os
import re
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from .._errors import InputError
from .._tables import Layout, Table, as_frame, read_table
from .._types import Floats, Indices
from ._clips import Clip

MAX_ACTIONS, MAX_STATES = 1_000, 10_000
END = -1  # in place of a next state

_LAYOUT = Layout(
    synonyms={
        "clip": "(clip|video|movie)(file|path|name)?|file(name)?|path",
        "boxes": "box|boxes",
        "action": "action",
        "reward": "reward|payoff",
        "episode": "episode(id)?|game",
        "next_state": "nextstate",
        "state": "state|context",
    },
    required=("clip", "action", "reward"),
    numeric=("reward",),
)


class Log(NamedTuple):
    """Rows as positions in the lists of distinct clips, states and actions."""

    clips: list[Any]
    states: list[str]
    actions: list[Any]
    clip: Indices
    state: Indices
    action: Indices
    next_state: Indices
    reward: Floats


def read_log(source: Any) -> Log:
    """Read a table or a DataFrame. Paths in a file are relative to that file."""
    frame = _frame(source) if isinstance(source, list | dict) else as_frame(source)
    objects: dict[str, Any] = {}
    if frame is not None:
        frame = frame.copy(deep=False)
        for i, name in _LAYOUT.match(list(map(str, frame.columns)), {}, "The log").items():
            if name in ("clip", "boxes"):
                frame.isetitem(i, [_reference(cell, objects) for cell in frame.iloc[:, i]])
    table = read_table(source if frame is None else frame, _LAYOUT)
    if not len(table):
        raise InputError(f"{table.source} has no rows of decisions.")
    for name in "clip", "action", *(name for name in ("state", "episode") if name in table):
        table.require(name, np.asarray(table.names(name) != ""), "filled in on every row")
    reward = table.numbers("reward")
    table.require("reward", abs(reward) < 1e50, "a number on every row, and 0 for no reward")

    def resolve(text: str) -> Any:
        if text in objects:
            return objects[text]
        if frame is not None:
            return Path(text)
        return Path(source).expanduser().parent / Path(text.replace("\\", "/")).expanduser()

    clip, clips = table.groups("clip", "boxes"), []
    first = np.unique(clip, return_index=True)[1]
    for text, boxes in zip(table.names("clip")[first], table.names("boxes")[first], strict=True):
        clips.append(Clip(resolve(text), resolve(boxes)) if boxes else resolve(text))
    action, actions = _actions(table)
    states, state, next_state = _states(table)
    if len(actions) > MAX_ACTIONS or len(states) > MAX_STATES:
        raise InputError(
            f"A log must have at most {MAX_ACTIONS:,} actions and {MAX_STATES:,} states; got "
            f"{len(actions):,} and {len(states):,}."
        )
    return Log(clips, states, actions, clip, state, action, next_state, reward)


def _frame(source: list[Any] | dict[Any, Any]) -> pd.DataFrame:
    if isinstance(source, dict):  # clips of one shape may be stacked in an array
        source = {k: list(v) if getattr(v, "ndim", 1) > 1 else v for k, v in source.items()}
    try:
        return pd.DataFrame(source)
    except (TypeError, ValueError) as error:
        raise InputError(f"The log must be rows, or columns of one length: {error}.") from None


def _reference(cell: Any, objects: dict[str, Any]) -> Any:
    """Text that stands for an object, the same text wherever that object recurs."""
    if isinstance(cell, os.PathLike):
        return os.fspath(cell)
    if pd.api.types.is_scalar(cell):
        return cell
    objects[text := f"<object {id(cell)}>"] = cell
    return text


def _check_spelling(table: Table, *columns: str) -> None:
    """Refuse one name spelled in two ways, which would count as two.

    The right spelling is the commoner one in the first column.
    """
    spellings: dict[str, str] = {}
    for column in columns:
        names = table.names(column)
        for name in pd.Series(names).value_counts().index:
            if column == columns[0]:
                spellings.setdefault(_essence(name), name)
            if (usual := spellings.get(_essence(name), name)) != name:
                requirement = f"spelled {usual!r}, as elsewhere, or have a clearly different name"
                table.require(column, np.asarray(names != name), requirement)


def _essence(name: str) -> str:
    """A name without its letter case and its spacing, and a whole number without decimals."""
    if whole := re.fullmatch(r"(-?\d+)[.,]0+", name):
        return whole[1]
    # Digits stay apart and signs stay: "1 12" is not "11 2", nor "x-1" "x1".
    return " ".join(re.findall(r"-?\d+|-$|[^\s_-]", name.casefold())) or name


def _actions(table: Table) -> tuple[Indices, list[Any]]:
    _check_spelling(table, "action")
    names = table.names("action")
    _, first, codes = np.unique(np.asarray(names, str), return_index=True, return_inverse=True)
    values = pd.Series(np.asarray(table.values("action"))[first]).tolist()
    plain = all(isinstance(v, str | int | float) and not pd.isna(v) for v in values)
    return codes, values if plain else list(names[first])


def _states(table: Table) -> tuple[list[str], Indices, Indices]:
    if "next_state" in table and "state" not in table:
        raise InputError(f"{table.source} has a next_state column, which needs a state column.")
    _check_spelling(table, "state", "next_state")
    now = pd.Series(np.asarray(table.names("state")))
    after = pd.Series(np.asarray(table.names("next_state")))
    if "next_state" not in table and "episode" in table and "state" in table:
        after = now.groupby(table.groups("episode")).shift(-1).fillna("")
    states = pd.Index(sorted(set(now)))
    # A blank, or a state in which nothing was ever done, ends its episode.
    return (
        states.tolist(),
        states.get_indexer(now),
        np.where(after == "", END, states.get_indexer(after)),
    )
