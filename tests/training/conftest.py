import sys
from types import SimpleNamespace

import pytest

from skat_env.cli import main


@pytest.fixture
def skat(monkeypatch, capfd, tmp_path):
    """The command, in this process and in a new folder: another would import torch and trace again."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [*sys.path])

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["skat", *map(str, arguments)])
        capfd.readouterr()
        with pytest.raises(SystemExit) as ending:
            main()
        output, errors = capfd.readouterr()
        return SimpleNamespace(status=ending.value.code or 0, output=output, errors=errors)

    return run
