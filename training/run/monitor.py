"""What a run shows while it goes: TensorBoard's curves and a progress bar."""

import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from datetime import timedelta
from pathlib import Path
from typing import Any

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn
from torch.utils.tensorboard import SummaryWriter

from skat_env.bots.loading import spec_name
from skat_training.ppo.trainer import Trainer
from skat_training.run.folder import EVENTS_SUFFIX

_SECONDS_BETWEEN_LINES = 20


def _report_unless_handed_on(failure: Any, report: Any = threading.excepthook) -> None:
    """TensorBoard's thread keeps its error for the next call, where it becomes our message."""
    if not type(failure.thread).__module__.startswith("tensorboard."):
        report(failure)


threading.excepthook = _report_unless_handed_on


class _Console(Console):
    def on_broken_pipe(self) -> None:
        """Ctrl-C also ends a `tee` that reads the output, and the run still has to be saved."""
        self.quiet = True


class Monitor:
    def __init__(self, trainer: Trainer[Any], events: SummaryWriter, bar: Progress) -> None:
        self._trainer, self._events, self._bar = trainer, events, bar
        self._task = bar.add_task("", total=trainer.config.iterations, completed=trainer.iteration, status="")
        self._edge = ""
        self._next_line = 0.0

    def log(self, metrics: Mapping[str, float]) -> None:
        """Record an iteration. The curves' x axis counts deals."""
        trainer = self._trainer
        for tag, value in metrics.items():
            self._events.add_scalar(tag, value, trainer.deals)
        self._events.flush()
        if (tag := f"edge/{spec_name(trainer.config.eval_against[-1])}") in metrics:
            self._edge = f", edge {metrics[tag]:+.1f}"
        status = (
            f"{metrics['throughput/deals_per_second']:,.0f} deals/s, "
            f"{timedelta(seconds=round(trainer.seconds_left))} left{self._edge}"
        )
        self._bar.update(self._task, completed=trainer.iteration, status=status)
        if self._bar.disable and time.monotonic() >= self._next_line:
            self._next_line = time.monotonic() + _SECONDS_BETWEEN_LINES
            with suppress(OSError):  # After a hangup there is no terminal.
                self._bar.console.print(
                    f"iteration {trainer.iteration}/{trainer.config.iterations}: {status}"
                )


@contextmanager
def monitoring(trainer: Trainer[Any], folder: Path) -> Iterator[Monitor]:
    """Off a terminal, a line now and then replaces the bar."""
    # The purge makes TensorBoard drop what an earlier attempt logged after the checkpoint.
    events = SummaryWriter(str(folder), purge_step=trainer.deals + 1, filename_suffix=EVENTS_SUFFIX)
    try:
        with progress_bar() as bar:
            yield Monitor(trainer, events, bar)
    finally:
        with suppress(OSError):  # Each iteration is flushed, so a failure here has been raised already.
            events.close()


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """Its tasks have a `status`. It shows only on a terminal."""
    console = _Console(stderr=True, highlight=False, soft_wrap=True)
    columns = (BarColumn(20), MofNCompleteColumn(), TextColumn("{task.fields[status]}"))
    bar = Progress(*columns, console=console, refresh_per_second=2, disable=not console.is_terminal)
    bar.start()
    try:
        yield bar
    finally:
        with suppress(OSError):
            bar.stop()
