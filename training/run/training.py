"""`train` and `resume`. All that can be refused is refused here, before any file is touched."""

from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import torch

from skat_env.errors import SkatError
from skat_training.config import Config
from skat_training.config.reading import read_given
from skat_training.config.trust import named_code
from skat_training.machine.launch import launched_rank
from skat_training.ppo.auxiliary import ExtraLoss
from skat_training.run.folder import RunFolder, as_run_folder
from skat_training.run.loop import Callback, Leader, RunResult, follow
from skat_training.run.resuming import reread, resumed_start
from skat_training.run.starting import checked_exporter, fresh_start, inputs_of, with_inputs_game


def train(
    config: Config | str | Path | None,
    out: str | Path | RunFolder,
    *,
    device: torch.device | str = "auto",
    overwrite: bool = False,
    resume: bool = False,
    changes: Mapping[str, Any] | None = None,
    callback: Callback | None = None,
    extra_loss: ExtraLoss | None = None,
    trust_code: bool = False,
) -> RunResult:
    """Start a run in the folder `out` or, with `resume`, go on with the one that is there, if any.

    `config` is a `Config`, a file or a shipped name, and `changes` apply on top of it. `None` is the run's
    own config, or the default one.

    `callback(trainer, metrics)` is called after each iteration, on rank 0. What it adds to `metrics` goes to
    TensorBoard, and `trainer.stop()` ends the run. `extra_loss(minibatch)` returns a term for the loss.

    A resumed run may call the factories and league bots that `config` or `changes` name. Any others that its
    checkpoint names need `trust_code`.
    """
    if resume and overwrite:
        raise SkatError("--resume and --overwrite contradict each other; leave one out")
    if trust_code and not resume:
        raise SkatError("--trust-code would have no effect: only a resume calls code that a run names")
    if launched_rank() > 0:
        return follow(device, extra_loss)
    folder = as_run_folder(out)
    leader = Leader(folder, device, callback, extra_loss)
    if resume and folder.holds_run():
        return _go_on(leader, config, changes or {}, trust_code)

    given = read_given(config)
    changes = with_inputs_game(given, changes or {})
    settings = given.config(changes)
    chosen = given.chosen(settings.ruleset, changes)
    settings = leader.with_team(settings, chosen, changes)
    folder.check_free(overwrite, inputs_of(given, settings))
    start = fresh_start(settings, chosen)
    exporter = checked_exporter(start, leader.target)
    with folder.locked():
        folder.check_free(overwrite)  # Another process may have been here meanwhile.
        begin = partial(folder.begin, start.config, given.values(settings.ruleset, {}))
        return leader.lead(start, exporter, begin)


def resume(
    out: str | Path | RunFolder,
    changes: Mapping[str, Any] | None = None,
    *,
    device: torch.device | str = "auto",
    callback: Callback | None = None,
    extra_loss: ExtraLoss | None = None,
    trust_code: bool = False,
) -> RunResult:
    """Go on with the run in the folder `out`. If it names code of its own, it needs `trust_code`."""
    if launched_rank() > 0:
        return follow(device, extra_loss)
    folder = as_run_folder(out)
    if not folder.holds_run():
        raise SkatError(f"there is no run to resume in {folder.path}")
    return _go_on(Leader(folder, device, callback, extra_loss), None, changes or {}, trust_code)


def train_seeds(
    config: Config | str | Path | None,
    out: str | Path,
    seeds: Iterable[int],
    *,
    overwrite: bool = False,
    resume: bool = False,
    changes: Mapping[str, Any] | None = None,
    **options: Any,
) -> Iterator[tuple[RunFolder, RunResult]]:
    """One run after another in `out/seed-N`, until all are finished or one is stopped."""
    group, changes = as_run_folder(out), dict(changes or {})
    if "seed" in changes:
        raise SkatError("--seeds and --set seed contradict each other; leave one out")
    folders = {seed: RunFolder(group.path / f"seed-{seed}") for seed in seeds}
    begun = [seed for seed, folder in folders.items() if resume and folder.holds_run()]
    waiting = [seed for seed in folders if seed not in begun]
    if launched_rank() == 0:
        if group.holds_run():
            raise SkatError(f"{group.path} holds a single run, but --seeds needs a folder for runs")
        if resume and config is None and not begun and group.seed_runs():
            raise SkatError(
                f"name a config, or a seed that {group.path} holds, so that new seeds get its settings"
            )
        given = read_given(config)
        for seed in waiting:
            inputs = (
                []
                if begun
                else inputs_of(given, given.config(with_inputs_game(given, changes) | {"seed": seed}))
            )
            folders[seed].check_free(overwrite, inputs)
    shared: dict[str, Any] = {}
    for seed in (*begun, *waiting):
        own = (changes if seed in begun else shared or changes) | {"seed": seed}
        result = train(config, folders[seed], overwrite=overwrite, resume=resume, changes=own, **options)
        yield folders[seed], result
        if not result.is_finished:
            return
        shared = result.checkpoint.config.model_dump()  # A resume may leave out the settings of the start.


def _go_on(
    leader: Leader, config: Config | str | Path | None, changes: Mapping[str, Any], trust_code: bool
) -> RunResult:
    folder = leader.folder
    with folder.locked():
        said, edits = ({}, {}) if config is None else reread(folder, config)
        changes = edits | dict(changes)
        start = resumed_start(folder, changes, None if trust_code else named_code(said, changes))
        start.config = leader.with_team(start.config, changes, changes)
        if start.has_extra_loss and leader.extra_loss is None:
            raise SkatError("this run learns with an extra_loss; resume it from Python, and pass that again")
        exporter = checked_exporter(start, leader.target)
        folder.note_changes(start)
        if edits:
            folder.note_given(said)
        return leader.lead(start, exporter)
