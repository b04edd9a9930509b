"""Game records: a JSON Lines format of our own, the ISS's, and arrays for imitation learning."""

from skat_env.records.arrays import Decisions, ViewDecisions, array_batches, to_arrays, view_batches
from skat_env.records.iss import UnsupportedGameError, iss_line, parse_iss
from skat_env.records.reader import DamagedRecordWarning, RecordReader, Skip, read_record, read_records
from skat_env.records.record import Record, parse_record, record_line
from skat_env.records.rounds import first_position
from skat_env.records.writer import RecordWriter, write_records

__all__ = [
    "DamagedRecordWarning",
    "Decisions",
    "Record",
    "RecordReader",
    "RecordWriter",
    "Skip",
    "UnsupportedGameError",
    "ViewDecisions",
    "array_batches",
    "first_position",
    "iss_line",
    "parse_iss",
    "parse_record",
    "read_record",
    "read_records",
    "record_line",
    "to_arrays",
    "view_batches",
    "write_records",
]
