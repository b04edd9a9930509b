"""Names in an ISS record. The server's format has no escapes, and takes `#` for the start of a comment."""

from urllib.parse import quote, unquote

_RESERVED = "[]();#\\% "


def to_iss(text: str) -> str:
    """Percent-encode what the format cannot hold. Different texts stay different."""
    return "".join(
        quote(char, safe="", errors="surrogatepass") if char in _RESERVED or not char.isprintable() else char
        for char in text
    )


def from_iss(text: str) -> str:
    """The text that `to_iss` wrote. Anyone else's stays as it is."""
    try:
        decoded = unquote(text, errors="surrogatepass")
    except UnicodeDecodeError:
        return text
    return decoded if decoded != text and to_iss(decoded) == text else text
