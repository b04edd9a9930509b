"""Finding each record's text among the lines of a file as people have it."""

import re
from collections.abc import Iterable, Iterator

from skat_env.records.client_logs import ISS_START, without_client_talk
from skat_env.records.lines import UNDECODED, Line
from skat_env.records.record import FORMAT, MAX_LINE_LENGTH

_COMMENTS = ("#", "//", "```")
_JSON_STRING = re.compile(r'"(?:[^"\\]++|\\.)*+"?')


def record_texts(lines: Iterable[Line]) -> Iterator[Line]:
    """A text for each record and for each line that is none, less comments, brackets and a client's talk."""
    for line in without_client_talk(_with_json_joined(lines)):
        if line.fault is not None:
            yield line
        elif line.text not in ("[", "]") and not line.text.startswith(_COMMENTS):
            text = _unframed(line.text)
            yield Line(line.number, text, _encoding_fault(text))


def _unframed(text: str) -> str:
    if text.startswith("{"):
        return text.removesuffix(",")  # In a JSON list.
    if start := ISS_START.search(text):
        is_whole = (end := text.rfind(")") + 1) > start.start() and not ISS_START.search(text, end)
        return text[start.start() : end if is_whole else None]
    return text


def _encoding_fault(text: str) -> str | None:
    if UNDECODED in text:
        return "its encoding is unknown, or its bytes are damaged; save the file as UTF-8"
    if "\0" in text:
        return "it holds zero bytes, from damage or from a second encoding in one file; save it as UTF-8"
    return None


def _with_json_joined(lines: Iterable[Line]) -> Iterator[Line]:
    """An indented object becomes one line. One that never closes ends where the next record begins."""
    held: list[Line] = []
    depth = length = 0
    for line in lines:
        if held and (line.fault is not None or length > MAX_LINE_LENGTH or _begins_a_record(line.text)):
            yield _unclosed(held)
            held = []
        if not held:
            if not line.text.startswith("{") or line.text.endswith("}"):
                yield line
                continue
            depth = length = 0
        held.append(line)
        bare = _JSON_STRING.sub("", line.text)
        depth, length = depth + bare.count("{") - bare.count("}"), length + len(line.text)
        if depth <= 0:
            yield Line(held[0].number, " ".join(each.text for each in held))
            held = []
    if held:
        yield _unclosed(held)


def _begins_a_record(text: str) -> bool:
    return (text.startswith("{") and f'"{FORMAT}"' in text) or (
        text[0] != '"' and bool(ISS_START.search(text))
    )


def _unclosed(held: list[Line]) -> Line:
    if len(held) == 1:
        return held[0]
    return Line(
        held[0].number, "", f"from here to line {held[-1].number} is a JSON object that does not close"
    )
