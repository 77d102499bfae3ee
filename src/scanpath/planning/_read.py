"""Reading Cassandra's .pomdp and .alpha files."""

from typing import Any

import numpy as np
from scipy import sparse

from .._errors import InputError
from .._tables import NUMBER
from .._types import Floats, PathLike
from ._arrays import MAX_ENTRIES, TOLERANCE
from ._mdp import MDP
from ._policy import Policy
from ._pomdp import POMDP
from ._statements import ANY, Probabilities, TooLargeError, expected_rewards
from ._tokens import SIGNS, Tokens

MAX_NAMES = {"states": 1_000_000, "actions": 10_000, "observations": 1_000_000}
MAX_PAIRS = MAX_ENTRIES // 10  # of an action with a state, or with an observation

_KEYWORDS = ("discount", "values", *MAX_NAMES, "start", "t", "o", "r")


def read_pomdp(path: PathLike) -> Any:
    """Read a model in Cassandra's format, as pomdp-solve and SARSOP do.

    Costs become negative rewards, and rewards that depend on the outcome are averaged over it.

    Parameters
    ----------
    path : path
        A `.pomdp` or `.mdp` file.

    Returns
    -------
    POMDP or MDP
        An MDP if the file declares no observations.
    """
    parser = _Parser(Tokens(path))
    try:
        while parser.tokens:
            parser.statement()
        return parser.model()
    except TooLargeError:
        raise parser.tokens.fault(
            f"the model needs more than {MAX_ENTRIES:,} entries", parser.began
        ) from None


class _Parser:
    def __init__(self, tokens: Tokens) -> None:
        self.tokens, self.began = tokens, 0
        self.settings: dict[str, Any] = {}
        self.sizes: dict[str, int] = {}
        self.names: dict[str, dict[str, int]] = {}
        self.tables: dict[str, Probabilities] = {}
        self.rewards: list[tuple[list[int], Floats]] = []
        self._start: Floats | None = None

    def statement(self) -> None:
        tokens, self.began = self.tokens, self.tokens.position
        if not self.at_statement():
            raise tokens.expected("a statement such as 'states:', 'T:', 'O:' or 'R:'")
        keyword = tokens.take().lower()
        if keyword in ("t", "o", "r"):
            tokens.take()
            self.require("states", "actions")
            if keyword == "o":
                self.require("observations")
            return self.reward() if keyword == "r" else self.probability(keyword)
        if keyword in self.settings or keyword in self.sizes:
            raise tokens.fault(f"{keyword} is declared twice", self.began)
        if keyword in (*MAX_NAMES, "start") and (self._start is not None or self.rewards):
            raise tokens.fault(f"{keyword} must come before the entries that use it", self.began)
        if keyword == "start":  # it may precede the states that it names
            self.settings["start"] = tokens.position
            tokens.take()
            return self.skip()
        tokens.take()
        if keyword == "discount":
            self.settings[keyword] = tokens.number("a discount from 0 to 1", 0, 1)
        elif keyword == "values":
            self.settings[keyword] = tokens.accept("reward", "cost")
            if not self.settings[keyword]:
                raise tokens.expected("'reward' or 'cost'")
        else:
            self.declare(keyword)

    def at_statement(self) -> bool:
        word, after = self.tokens.peek().lower(), self.tokens.peek(1).lower()
        listed = word == "start" and after in ("include", "exclude")
        return listed or (after == ":" and word in _KEYWORDS)

    def skip(self) -> None:
        while self.tokens and not self.at_statement():
            self.tokens.take()

    def declare(self, kind: str) -> None:
        tokens, first = self.tokens, self.tokens.position
        self.skip()
        words = tokens.words[first : tokens.position]
        if ":" in words[2:] and tokens.line(place := first + words.index(":") - 1) > tokens.line(
            place - 1
        ):
            raise tokens.fault(f"{tokens.words[place][:60]!r} is not a known statement", place)
        if not words or ":" in words or "*" in words:
            place = first + next((i for i, word in enumerate(words) if word in ":*"), 0)
            raise tokens.fault(f"expected the number or the names of the {kind}", place)
        if len(words) == 1 and NUMBER.fullmatch(words[0]):
            size = float(words[0])
        else:
            self.names[kind] = {word: i for i, word in enumerate(words)}
            if (size := len(words)) > len(self.names[kind]):
                raise tokens.fault(f"two {kind} have the same name", first)
        if not 1 <= size <= MAX_NAMES[kind] or size % 1:
            message = f"{kind} must number from 1 to {MAX_NAMES[kind]:,}; got {size:.12g}"
            raise tokens.fault(message, first)
        self.sizes[kind] = int(size)
        others = max(self.sizes.get("states", 1), self.sizes.get("observations", 1))
        if self.sizes.get("actions", 1) * others > MAX_PAIRS:
            message = f"actions times states, or times observations, must be at most {MAX_PAIRS:,}"
            raise tokens.fault(message, first)

    def require(self, *keywords: str) -> None:
        for keyword in keywords:
            if keyword not in self.sizes and keyword not in self.settings:
                raise self.tokens.fault(f"'{keyword}:' must be declared first", self.began)

    def index(self, kind: str) -> int:
        word = self.tokens.peek()
        found = ANY if word == "*" else self.names.get(kind, {}).get(word)
        if found is None and word.isascii() and word.isdigit() and len(word) < 10:
            found = int(word)
        if found is None or found >= self.sizes.get(kind, 0):
            raise self.tokens.expected(f"one of the {self.sizes.get(kind, 0):,} {kind}")
        self.tokens.take()
        return found

    def fields(self, *kinds: str) -> list[int]:
        found = [self.index(kinds[0])]
        while len(found) < len(kinds) and self.tokens.accept(":"):
            found.append(self.index(kinds[len(found)]))
        return found

    def table(self, keyword: str) -> Probabilities:
        if keyword not in self.tables:
            width = self.sizes["states" if keyword == "t" else "observations"]
            self.tables[keyword] = Probabilities(self.sizes["actions"], self.sizes["states"], width)
        return self.tables[keyword]

    def probability(self, keyword: str) -> None:
        tokens, table = self.tokens, self.table(keyword)
        fields = self.fields("actions", "states", "states" if keyword == "t" else "observations")
        action, state, column = [*fields, ANY, ANY][:3]
        if len(fields) == 3:
            value = tokens.number("a probability", 0, 1 + TOLERANCE)
            if column != ANY:
                return table.set_entry(action, state, column, value, self.began)
            row = np.full(table.width, value)
        elif tokens.accept("uniform"):
            row = np.full(table.width, 1 / table.width)
        elif keyword == "t" and tokens.accept("reset"):
            row = self.start()
        elif len(fields) == 2:
            row = tokens.numbers(table.width, probabilities=True)
        elif table.width == table.n_states and tokens.accept("identity"):
            keys = np.arange(table.width) * (table.width + 1)
            return table.set_matrix(action, keys, np.ones(table.width), self.began)
        else:
            first, values = tokens.position, tokens.numbers(table.n_states * table.width, True)
            table.set_matrix(action, np.flatnonzero(values), values[values > 0], self.began)
            rows = slice(None) if action == ANY else action
            table.written[rows] = first + np.arange(table.n_states) * table.width
            return None
        return table.set_rows(action, state, row, self.began)

    def reward(self) -> None:
        observed = "observations" in self.sizes
        fields = self.fields("actions", "states", "states", "observations")
        if observed and len(fields) == 1:
            raise self.tokens.expected("':' and a state")
        sizes = self.sizes["states"], self.sizes["states"], self.sizes.get("observations", 1)
        shape = [1 if axis + 1 < len(fields) else size for axis, size in enumerate(sizes)]
        values = self.tokens.numbers(shape[0] * shape[1] * shape[2]).reshape(shape)
        self.rewards.append(([*fields, ANY, ANY, ANY][:4], values))

    def start(self) -> Floats:
        if self._start is None:
            self._start = np.ones(self.sizes["states"])
            if "start" in self.settings:
                resume, self.tokens.position = self.tokens.position, self.settings["start"]
                self._start = self.stated_start()
                self.tokens.position = resume
            self._start /= total if abs((total := self._start.sum()) - 1) > 1e-12 else 1
        return self._start

    def stated_start(self) -> Floats:
        tokens, n_states = self.tokens, self.sizes["states"]
        kind = tokens.accept("include", "exclude")
        if not tokens.accept(":"):
            raise tokens.expected("':'")
        first = tokens.position
        self.skip()
        end, tokens.position = tokens.position, first
        lone_index = end - first == 1 and tokens.peek().isdigit() and tokens.peek() != str(n_states)
        numeric = NUMBER.fullmatch(tokens.peek()) or (
            tokens.peek() in SIGNS and end - first > n_states
        )
        if not kind and tokens.accept("uniform"):
            start = np.ones(n_states)
        elif not kind and numeric and not lone_index:
            start = tokens.numbers(n_states, probabilities=True)
            if abs(start.sum() - 1) > TOLERANCE:
                raise tokens.fault(f"start must sum to 1; got {start.sum():.6g}", first)
        else:
            start = np.full(n_states, float(kind == "exclude"))
            while tokens.position < end:
                state = self.index("states")
                start[slice(None) if state == ANY else state] = kind != "exclude"
        if tokens.position < end:
            raise tokens.expected("the next statement")
        if not start.any():
            raise tokens.fault("start leaves no state to start in", first - 1)
        return start

    def matrix(self, keyword: str) -> sparse.csr_array:
        table = self.table(keyword)
        matrix = table.matrix()
        sums = matrix.sum(axis=1)
        if (bad := abs(sums - 1) > TOLERANCE).any():
            place = divmod(int(bad.argmax()), table.n_states)
            action, state = (
                list(self.names[kind])[i] if kind in self.names else i
                for kind, i in zip(("actions", "states"), place, strict=True)
            )
            what = f"{keyword.upper()} for action {action!r} and state {state!r}"
            if table.written[place] < 0:
                raise self.tokens.fault(f"the file ends without {what}")
            message = f"{what} must sum to 1; got {sums[bad.argmax()]:.6g}"
            raise self.tokens.fault(message, table.written[place])
        return matrix

    def model(self) -> MDP:
        for keyword in "states", "actions", "discount":
            if keyword not in self.sizes and keyword not in self.settings:
                raise self.tokens.fault(f"the file ends without '{keyword}:'")
        start, transitions = self.start(), self.matrix("t")
        emissions = self.matrix("o") if "observations" in self.sizes else None
        rewards = expected_rewards(self.rewards, transitions, emissions)
        rewards = 0 - rewards if self.settings.get("values") == "cost" else rewards
        n_states = self.sizes["states"]
        matrices: list[Any] = [
            [matrix[first : first + n_states] for first in range(0, matrix.shape[0], n_states)]
            for matrix in (transitions, emissions)
            if matrix is not None
        ]
        details: dict[str, Any] = {"discount": self.settings["discount"], "start": start}
        kind: Any = MDP if emissions is None else POMDP
        return kind(*matrices, rewards, **details, **self.names)


def read_alpha(path: PathLike, model: POMDP) -> Policy:
    """Read a policy for `model` from pomdp-solve's .alpha format.

    Parameters
    ----------
    path : path
        An `.alpha` file.
    model : POMDP
        The model that the policy is for.

    Returns
    -------
    Policy
        Its bounds are unknown.
    """
    if not isinstance(model, POMDP):
        raise InputError(f"model must be a POMDP; got {type(model).__name__}.")
    tokens, actions = Tokens(path), []
    vectors: list[Floats] = []
    n_actions, n_states = len(model.actions), len(model.states)
    while tokens or not vectors:
        what = f"the number of an action, from 0 to {n_actions - 1}"
        if not tokens.peek().isdigit():
            raise tokens.expected(what)
        actions.append(int(tokens.number(what, 0, n_actions - 1)))
        first = tokens.position
        vectors.append(tokens.numbers(n_states))
        lines = {tokens.line(position) for position in (first, tokens.position - 1)}
        if len(lines) > 1 or (tokens and tokens.line(tokens.position) in lines):
            raise tokens.fault(f"expected a value for each of the {n_states:,} states", first)
    return Policy(model.actions, [(np.array(vectors), np.array(actions))])
