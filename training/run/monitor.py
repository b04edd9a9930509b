"""What a run shows while it goes: TensorBoard's curves and a progress bar."""

import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from datetime import timedelta
from pathlib import Path
from typing import Any

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn
from tensorboard.compat.proto.event_pb2 import Event, SessionLog
from tensorboard.compat.proto.summary_pb2 import Summary
from tensorboard.summary.writer.record_writer import RecordWriter

from skat_training.ppo.trainer import Trainer

_SECONDS_BETWEEN_LINES = 20


class _Console(Console):
    def on_broken_pipe(self) -> None:
        """Ctrl-C also ends a `tee` that reads the output, and the run still has to be saved."""
        self.quiet = True


class Monitor:
    def __init__(self, trainer: Trainer[Any], events: RecordWriter, bar: Progress) -> None:
        self._trainer, self._events, self._bar = trainer, events, bar
        self._task = bar.add_task("", total=trainer.config.iterations, completed=trainer.iteration, status="")
        self._edge = ""
        self._next_line = 0.0
        self._write(Event(file_version="brain.Event:2"))
        # This makes TensorBoard drop what an earlier attempt logged after the checkpoint.
        self._write(Event(step=trainer.deals + 1, session_log=SessionLog(status=SessionLog.START)))

    def log(self, metrics: Mapping[str, float]) -> None:
        """Record an iteration. The curves' x axis counts deals."""
        trainer = self._trainer
        values = [Summary.Value(tag=tag, simple_value=value) for tag, value in metrics.items()]
        self._write(Event(step=trainer.deals, summary=Summary(value=values)))
        if "edge/heuristic" in metrics:
            self._edge = f", edge {metrics['edge/heuristic']:+.1f}"
        status = (
            f"{metrics['throughput/deals_per_second']:,.0f} deals/s, "
            f"{timedelta(seconds=round(trainer.seconds_left))} left{self._edge}"
        )
        self._bar.update(self._task, completed=trainer.iteration, status=status)
        if self._bar.disable and time.monotonic() >= self._next_line:
            self._next_line = time.monotonic() + _SECONDS_BETWEEN_LINES
            self._bar.console.print(f"iteration {trainer.iteration}/{trainer.config.iterations}: {status}")

    def _write(self, event: Event) -> None:
        event.wall_time = time.time()
        self._events.write(event.SerializeToString())
        self._events.flush()


@contextmanager
def monitoring(trainer: Trainer[Any], folder: Path) -> Iterator[Monitor]:
    """Off a terminal, a line now and then replaces the bar."""
    folder.mkdir(exist_ok=True)
    console = _Console(stderr=True, highlight=False, soft_wrap=True)
    columns = (BarColumn(20), MofNCompleteColumn(), TextColumn("{task.fields[status]}"))
    # torch's SummaryWriter writes from a thread, where a full disk is a stray traceback and not our error.
    events = RecordWriter((folder / f"events.out.tfevents.{time.time():.6f}").open("xb"))
    try:
        with Progress(
            *columns, console=console, refresh_per_second=2, disable=not console.is_terminal
        ) as bar:
            yield Monitor(trainer, events, bar)
    finally:
        with suppress(OSError):  # Each event is flushed, so a failure here has been raised already.
            events.close()
