"""Game records: a JSON Lines format of our own, import from the ISS, and arrays for imitation learning."""

from skat_env.records.reader import read_records
from skat_env.records.record import Record, first_position, parse_record, record_line
from skat_env.records.writer import RecordWriter

__all__ = ["Record", "RecordWriter", "first_position", "parse_record", "read_records", "record_line"]
