import pytest

from scanpath.cli import main
from scanpath.io import write_study


@pytest.fixture(scope="session")
def study(squares, tmp_path_factory):
    folder = tmp_path_factory.mktemp("cli") / "study"
    write_study(squares, folder)
    return folder


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    """Run a command in an empty folder, check its exit status, and return what it printed."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, status=0):
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        printed = capsys.readouterr()
        assert stop.value.code == status, printed.err
        return printed

    return run
