"""Tables that statements write into, the later over the earlier."""

from array import array
from typing import Any

import numpy as np
from scipy import sparse

from .._types import Floats, Indices
from ._arrays import MAX_ENTRIES, entries_of, row_numbers

ANY = -1  # a field that is * or left out


class TooLargeError(Exception):
    pass


class Probabilities:
    """A log of entries for a matrix with a row per action and state. Nothing dense is held."""

    def __init__(self, n_actions: int, n_states: int, width: int) -> None:
        self.n_actions, self.n_states, self.width = n_actions, n_states, width
        self._keys, self._values = array("q"), array("d")
        # For each row, the first entry that counts, and the word that last wrote to it.
        self._since = np.zeros((n_actions, n_states), np.intp)
        self.written = np.full((n_actions, n_states), -1)
        self._work = 0

    def set_entry(self, action: int, state: int, column: int, value: float, word: int) -> None:
        if ANY in (action, state):
            self._append(self._rows(action, state, word), np.array([column]), np.array([value]))
        else:
            self._keys.append((action * self.n_states + state) * self.width + column)
            self._values.append(value)
            self.written[action, state] = word

    def set_rows(self, action: int, state: int, row: Floats, word: int) -> None:
        rows, columns = self._rows(action, state, word), np.flatnonzero(row)
        self._spend(len(row) // 16)
        self._since.flat[rows] = len(self._keys)
        self._append(rows, columns, row[columns])

    def set_matrix(self, action: int, keys: Indices, values: Floats, word: int) -> None:
        """`keys` are positions in the action's flattened matrix."""
        rows = self._rows(action, ANY, word)
        self._since.flat[rows] = len(self._keys)
        self._append(rows[:: self.n_states], keys, values)

    def matrix(self) -> sparse.csr_array:
        keys, values = np.asarray(self._keys), np.asarray(self._values)
        live = np.flatnonzero(np.arange(len(keys)) >= self._since.flat[keys // self.width])[::-1]
        keys, last = np.unique(keys[live], return_index=True)
        shape = self.n_actions * self.n_states, self.width
        matrix = sparse.csr_array((values[live[last]], divmod(keys, self.width)), shape=shape)
        matrix.eliminate_zeros()
        return matrix

    def _rows(self, action: int, state: int, word: int) -> Indices:
        rows = picked_rows(action, state, self.n_actions, self.n_states)
        self._spend(len(rows))
        self.written.flat[rows] = word
        return rows

    def _append(self, rows: Indices, columns: Indices, values: Floats) -> None:
        self._spend(len(rows) * len(columns))
        self._keys.frombytes((rows[:, None] * self.width + columns).astype(np.int64).tobytes())
        self._values.frombytes(np.tile(values, len(rows)).tobytes())

    def _spend(self, work: int) -> None:
        self._work += work
        if self._work > MAX_ENTRIES:
            raise TooLargeError


def picked_rows(action: int, state: int, n_actions: int, n_states: int) -> Indices:
    actions = np.arange(n_actions) if action == ANY else np.array([action])
    states = np.arange(n_states) if state == ANY else np.array([state])
    return (actions[:, None] * n_states + states).ravel()


def expected_rewards(
    statements: list[tuple[list[int], Floats]],
    transitions: sparse.csr_array,
    emissions: sparse.csr_array | None,
) -> Floats:
    """Write the statements on the outcomes that can happen, and average.

    A statement has an action, state, next state and observation, and values with an axis for
    each of the last three. An axis of length 1 holds for all.
    """
    n_rows, n_states = transitions.shape
    rows, ends, chances = row_numbers(transitions), transitions.indices, transitions.data
    seen: Any = np.zeros_like(ends)
    if emissions is not None and any(f[3] != ANY or v.shape[2] > 1 for f, v in statements):
        sources = rows // n_states * n_states + ends
        if np.diff(emissions.indptr)[sources].sum() > MAX_ENTRIES:
            raise TooLargeError
        entries, move = entries_of(emissions, sources)
        rows, ends, seen = rows[move], ends[move], emissions.indices[entries]
        chances = chances[move] * emissions.data[entries]
    starts = rows.searchsorted(np.arange(n_rows + 1))
    outcomes = sparse.csr_array((np.zeros(len(rows)), ends, starts), shape=transitions.shape)
    work = 0
    for (action, state, end, observation), values in statements:
        if ANY in (action, state):
            picked = picked_rows(action, state, n_rows // n_states, n_states)
            found = entries_of(outcomes, picked)[0]
        else:
            row = action * n_states + state
            found = np.arange(starts[row], starts[row + 1])
        if (work := work + len(found)) > 10 * MAX_ENTRIES:
            raise TooLargeError
        for wanted, column in (end, ends), (observation, seen):
            found = found if wanted == ANY else found[column[found] == wanted]
        places = (c[found] % n for c, n in zip((rows, ends, seen), values.shape, strict=True))
        outcomes.data[found] = values[tuple(places)]
    # Measured from each row's first reward, so that one which holds for all comes back exactly.
    first = outcomes.data[starts[:-1]]
    excess = np.bincount(rows, chances * (outcomes.data - first[rows])) / np.bincount(rows, chances)
    return (first + excess).reshape(-1, n_states).T
