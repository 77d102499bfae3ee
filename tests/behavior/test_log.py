import pytest

from scanpath import InputError
from scanpath.behavior._log import END, read_log


def log_file(folder, *rows):
    lines = ["clip,reward,action,state,next_state", *(f"a.mp4,1,{row}" for row in rows)]
    (folder / "log.csv").write_text("\n".join(lines))
    return folder / "log.csv"


@pytest.mark.parametrize(
    ("row", "column", "usual"),
    [
        ("go,ready,Ready", "next_state", "ready"),
        ("go,ready,hands  wet", "next_state", "hands wet"),
        ("go,ready,hands_wet", "next_state", "hands wet"),
        ("go,ready,2.0", "next_state", "2"),
        ("go,READY,ready", "state", "ready"),
        ("Go,ready,ready", "action", "go"),
    ],
)
def test_a_name_spelled_in_two_ways_is_refused(tmp_path, row, column, usual):
    path = log_file(tmp_path, "go,ready,hands wet", "go,hands wet,2", row, "go,2,", "go,ready,")
    with pytest.raises(InputError, match=f"line 4, column '{column}': must be spelled '{usual}'"):
        read_log(path)


def test_final_states_and_distinct_names_are_kept(tmp_path):
    states = ["-1", "1", "1 12", "11 2", "1_12_3", "11_2_3", "ready"]
    rows = [f"go,{state},ready" for state in states]
    log = read_log(log_file(tmp_path, *rows, "go,ready,done", "go,ready,Done", "go,ready,"))
    assert log.states == sorted(states)
    assert log.next_state.tolist() == [6] * 7 + [END] * 3
