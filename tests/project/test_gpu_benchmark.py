"""`python -m benchmarks gpu`, as far as a CPU can run it."""

import sys
from itertools import count
from pathlib import Path
from unittest.mock import create_autospec

import torch

sys.path.insert(0, str(Path(__file__).parents[2]))

from benchmarks import __main__ as command
from benchmarks import gpu, timing, training


def test_without_a_gpu_only_asking_for_it_fails(monkeypatch, capsys):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(command, "PARTS", {"gpu": command.PARTS["gpu"]})
    assert command.main(["gpu", "--no-write"]) == 2
    assert "gpu could not run: it needs an NVIDIA GPU" in capsys.readouterr().err
    assert command.main(["all", "--no-write"]) == 0
    assert "gpu is left out" in capsys.readouterr().out


def test_each_figure_is_judged_by_its_target(monkeypatch):
    monkeypatch.setattr(timing, "perf_counter", count().__next__)
    monkeypatch.setattr(gpu, "DECISIONS_TARGET", 100 * gpu.STEPS)
    monkeypatch.setattr(
        training, "deals_per_second", create_autospec(training.deals_per_second, return_value=99e3)
    )
    check, *batches, deals = (row.cells() for row in gpu.measure("cpu", "A CPU", 100))
    assert check[1] == "equal results"
    assert [(row[1], row[-1]) for row in batches] == [("9.9k/s", "≥ 9.9k/s: met")] * 4
    assert deals[-1] == "≥ 100.0k/s: MISSED"
    training.deals_per_second.assert_called_once_with("gpu", "cpu")
