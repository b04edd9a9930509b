"""The SGF-like line that holds an ISS game: `(;GM[Skat]P0[ann]...MV[...]R[...] ;)`."""

import re
from urllib.parse import quote, unquote

from skat_env.errors import SkatError

ISS_START = re.compile(r"\(\s*+;\s*+GM\s*+\[", re.IGNORECASE)
INFO_PROPERTIES = {"series": "SE", "id": "ID", "date": "DT"}

_PROPERTY = re.compile(r"([A-Za-z][A-Za-z0-9]*+)\s*+\[((?:[^\]\\]++|\\.)*+)\]")
_GAME = re.compile(rf"\(\s*+;(?:\s*+{_PROPERTY.pattern})*+\s*+;?\s*+\)")
# The server has no escapes of its own, and takes `#` for the start of a comment.
_RESERVED = "[]();#\\% "


def parse_properties(text: str) -> dict[str, str]:
    if not (game := _GAME.match(text.strip())):
        raise SkatError("not a whole ISS record, which reads (;GM[Skat]...MV[...]R[...] ;) on one line")
    if game.end() < len(text.strip()):
        raise SkatError("not a whole ISS record on one line of its own: more text follows it")
    properties = {
        key.upper(): re.sub(r"\\(.)", r"\1", value) if "\\" in value else value
        for key, value in _PROPERTY.findall(text)
    }
    if properties.get("GM", "").strip().lower() != "skat":
        raise SkatError("not a game of Skat: it lacks GM[Skat]")
    if "MV" not in properties:
        raise SkatError("it has no moves, MV[...]")
    return properties


def escape(text: str) -> str:
    """Percent-encode what the format cannot hold. Different texts stay different."""
    return "".join(
        quote(char, safe="", errors="surrogatepass") if char in _RESERVED or not char.isprintable() else char
        for char in text
    )


def unescape(text: str) -> str:
    """The text that `escape` wrote. Text from any other program stays as it is."""
    try:
        decoded = unquote(text, errors="surrogatepass")
    except UnicodeDecodeError:
        return text
    return decoded if decoded != text and escape(decoded) == text else text
