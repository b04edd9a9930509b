"""Where a resumed run starts, and which of its settings may change."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from skat_env.bots import load_bot
from skat_env.bots.loading import parse_spec
from skat_env.errors import SkatError
from skat_training.config import RESUMABLE_KEYS, Config, parse_config
from skat_training.config.defaults import overridden
from skat_training.config.fields import SHARED_TRUNK
from skat_training.config.reading import read_given, read_toml
from skat_training.config.settings import BUILT_IN, with_changes, with_defaults
from skat_training.config.trust import code_in, refuse_code, runs_code
from skat_training.run.checkpoint import Checkpoint
from skat_training.run.folder import RunFolder, read_checkpoint
from skat_training.run.starting import check_bots, fresh_start, with_starts

_MOVABLE_KEYS = ("league_bots", "init_from", "actor", "critic", "extra_loss")


def resumed_start(folder: RunFolder, changes: Mapping[str, Any], trusted: Iterable[str] | None) -> Checkpoint:
    """Of the code that the run names, only the `trusted` may be called. `None` trusts all.

    A run that was cut off before its first checkpoint starts again, with the settings that it noted.
    """

    def resumed(stored: Config) -> Config:
        config = _resumed_config(stored, changes)
        refuse_code(() if trusted is None else code_in(config).difference(trusted))
        return config

    if folder.checkpoint.exists():
        start = read_checkpoint(folder.path)
        config = resumed(start.config)
        if config.iterations < start.iteration:
            raise SkatError(
                f"iterations = {config.iterations}, but the run is at iteration {start.iteration}"
            )
        check_bots(config, has_begun=True)
        return with_starts(replace(start, config=config))
    if folder.unsaved.exists():
        return fresh_start(resumed(folder.stored_config()))
    raise SkatError(
        f"{folder.checkpoint} is missing, so this run cannot be resumed; "
        f"a new one can start from its policy, with --set init_from={folder.policy}"
    )


def reread(folder: RunFolder, source: Config | str | Path) -> tuple[dict[str, Any], dict[str, Any]]:
    """What a run's config says today, and the settings edited in it since the run last read it."""
    stored = read_checkpoint(folder.path).config if folder.checkpoint.exists() else folder.stored_config()
    before = read_toml(folder.given) if folder.given.exists() else {}
    version = before.setdefault("version", 1)  # A file means what it meant when the run began.
    given = read_given(source, version)
    said = given.values(stored.ruleset, {})
    if not folder.given.exists():  # The first release kept no copy.
        return said, given.chosen(stored.ruleset, {})
    old, new = (with_defaults({"ruleset": stored.ruleset} | each) for each in (before, said))
    return said, {key: new.get(key) for key in {**before, **said} if old.get(key) != new.get(key)}


def _resumed_config(stored: Config, changes: Mapping[str, Any]) -> Config:
    # As at the start, a new length lifts a limit. A time limit other than the default one stays.
    has_default_clock = stored.max_minutes == with_defaults({"ruleset": stored.ruleset})["max_minutes"]
    goes_by_clock = changes.get("schedule") == "minutes"
    if stored.schedule != "minutes" if goes_by_clock else has_default_clock:
        changes = overridden({"schedule": stored.schedule}, changes)
    config = parse_config(with_changes(stored.model_dump(), changes), "--set", typed=())
    for key in Config.model_fields:
        old, new = getattr(stored, key), getattr(config, key)
        if key == "starts" and old and new:  # Its deals are compared, wherever the file is.
            continue
        if new != old and key not in RESUMABLE_KEYS and not (key in _MOVABLE_KEYS and _has_moved(old, new)):
            raise SkatError(
                f"a resumed run keeps its settings, and this one has {key} = {old!r}, not {new!r}; "
                f"only these can change: {', '.join(RESUMABLE_KEYS)}, and the place of a moved file"
            )
    return config


def _has_moved(old: str | list[str], new: str | list[str]) -> bool:
    """Whether `old` is a file that is gone, the same policy as `new`, or a factory of the same name."""
    if isinstance(old, list) or isinstance(new, list):
        return len(old) == len(new) and all(a == b or _has_moved(a, b) for a, b in zip(old, new, strict=True))
    if {old, new} & {*BUILT_IN.values(), SHARED_TRUNK, ""}:
        return False
    if runs_code(old):  # Importing it to see whether it is gone would run it.
        return old.partition(":")[2] == new.partition(":")[2]
    try:
        path = parse_spec(old).path
    except SkatError:
        return True
    with suppress(SkatError):
        return bool(
            path and getattr(load_bot(old), "content", None) == getattr(load_bot(new), "content", None)
        )
    return False
