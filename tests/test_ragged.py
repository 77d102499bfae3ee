import pickle

import numpy as np
from hypothesis import given, strategies as st

from scanpath._ragged import Ragged

PARTS = st.lists(st.lists(st.integers(0, 3), max_size=4), min_size=1, max_size=5)


def ragged(parts):
    values = np.array([value for part in parts for value in part], int)
    return Ragged(list(map(len, parts)), {"x": values}, {"number": np.arange(len(parts))})


def lists(container):
    return [part.tolist() for part in np.split(container.x, container.offsets[1:-1])]


@given(PARTS, st.data())
def test_it_behaves_as_lists_do(parts, data):
    chosen = data.draw(st.lists(st.integers(0, len(parts) - 1), min_size=1))
    taken = pickle.loads(pickle.dumps(ragged(parts))).take(chosen)
    assert (lists(taken), taken.number.tolist()) == ([parts[i] for i in chosen], chosen)
    assert lists(Ragged.join([taken, ragged(parts)])) == lists(taken) + parts
    repeated = [[value for value in part for _ in range(value)] for part in parts]
    assert lists(ragged(parts).repeat(ragged(parts).x)) == repeated
    assert ragged(parts).follows().tolist() == [i > 0 for part in parts for i in range(len(part))]


def test_cutting_keeps_each_parts_values():
    whole = ragged([[1, 2, 0, 3], [], [4]])
    pieces = whole.cut(~whole.follows() | (whole.x == 0))
    assert (lists(pieces), pieces.number.tolist()) == ([[1, 2], [0, 3], [4]], [0, 0, 2])
