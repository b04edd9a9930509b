"""Reading record files."""

import os
from collections.abc import Iterator
from pathlib import Path

from skat_env.records.record import Record, parse_record


def read_records(path: str | os.PathLike[str]) -> Iterator[Record]:
    with Path(path).open(encoding="utf-8-sig") as file:
        for number, text in enumerate(file, 1):
            if text.strip():
                yield parse_record(text, number)
