"""An X server for one client, which draws nothing. It reports what would be drawn, and sends clicks.

It speaks just enough of the X11 core protocol for XSkat, on a monochrome screen.
"""

import socket
from struct import Struct, pack, unpack_from
from typing import NamedTuple

# The opcodes of the requests that matter.
CREATE_WINDOW, MAP_WINDOW, INTERN_ATOM, GET_PROPERTY, GET_INPUT_FOCUS, QUERY_FONT = 1, 8, 16, 20, 43, 47
CREATE_PIXMAP, COPY_AREA, IMAGE_TEXT, ALLOC_COLOR, QUERY_COLORS, QUERY_EXTENSION = 53, 62, 76, 84, 91, 98

_ROOT, _COLORMAP, _VISUAL = 1, 2, 3
_REPLY, _BUTTON_PRESS, _LEFT_BUTTON = 1, 4, 1
_HEADER = Struct("<BBH")  # The opcode, a detail, and the request's length in words.
_COPY_AREA = Struct("<4xII8xhh")  # From, to, x and y.
_WORD, _PACKET = 4, 32
_IDLE_SYNCS = 3
"""XSkat syncs before each pause and each look for input. At most two pauses come without drawing between."""

_SETUP = b"".join(
    [
        # The client's range of ids, the longest request, one screen, one pixmap format, and the key codes.
        pack("<IIIIHHBBBBBBBB4x", 1, 1 << 21, (1 << 21) - 1, 0, 4, 0xFFFF, 1, 1, 0, 0, 32, 32, 8, 255),
        b"skat",  # The vendor.
        pack("<BBB5x", 1, 1, 32),  # The format: one bit for a pixel.
        pack("<IIIIIHHHHHHIBBBB", _ROOT, _COLORMAP, 1, 0, 0, 800, 500, 200, 150, 1, 1, _VISUAL, 0, 0, 1, 1),
        pack("<BxH4x", 1, 1),  # The screen's only depth,
        pack("<IBBH16x", _VISUAL, 0, 1, 2),  # and its only visual, with two shades of grey.
    ]
)
_GLYPH = pack("<hhhhhH4x", 0, 9, 9, 12, 3, 0)  # Every character is 9 by 15 pixels.
_FIXED_REPLIES = {
    INTERN_ATOM: b"",
    GET_PROPERTY: b"",
    QUERY_EXTENSION: b"",
    QUERY_COLORS: pack("<H30x", 1),
    QUERY_FONT: 2 * _GLYPH + pack("<HHHHBBBBhhI", 0, 255, 0, 0, 0, 0, 0, 1, 12, 3, 0),
}


class Picture(NamedTuple):
    number: int
    """Pixmaps of the wanted size are numbered in the order of their making."""
    x: int
    y: int


class Text(NamedTuple):
    words: str
    x: int
    y: int


class Dialog(NamedTuple):
    items: list[int]
    """The windows of its labels and buttons, in the order of their making."""


class Display:
    """Client and server take turns, so no clock decides what either sees."""

    def __init__(self, connection: socket.socket, picture_size: tuple[int, int]) -> None:
        self._connection, self._picture_size = connection, picture_size
        self._unread, self._unsent, self._sequence = b"", b"", 0
        self._main_window = 0
        self._children: dict[int, list[int]] = {}
        self._pictures: dict[int, int] = {}
        self._receive()  # The client's greeting, which is one write.
        self._unsent = pack("<BxHHH", 1, 11, 0, len(_SETUP) // _WORD) + _SETUP

    def click(self, x: int = 1, y: int = 1, window: int | None = None) -> None:
        """The client gets the click at the next `run_until_idle`."""
        header = pack("<BBH", _BUTTON_PRESS, _LEFT_BUTTON, self._sequence & 0xFFFF)
        event = header + pack("<4xII4xhhhh2xBx", _ROOT, window or self._main_window, x, y, x, y, 1)
        # It goes before the reply that the client waits for, so the client has it on waking.
        self._unsent = self._unsent[:-_PACKET] + event + self._unsent[-_PACKET:]

    def run_until_idle(self) -> list[Picture | Text | Dialog]:
        """Let the client run until it waits for input, and return what it put in its main window."""
        shown: list[Picture | Text | Dialog] = []
        syncs = 0
        while syncs < _IDLE_SYNCS:
            data, start = self._unread + self._receive(), 0
            while start + _WORD <= len(data):
                opcode, _, words = _HEADER.unpack_from(data, start)
                if (end := start + _WORD * words) > len(data):
                    break
                self._sequence += 1
                if opcode == GET_INPUT_FOCUS:  # XSync sends this, and waits for the reply.
                    syncs += 1
                    self._reply()
                else:
                    syncs = 0
                    if thing := self._serve(opcode, data[start:end]):
                        shown.append(thing)
                start = end
            self._unread = data[start:]
        return shown

    def _serve(self, opcode: int, request: bytes) -> Picture | Text | Dialog | None:
        if opcode == COPY_AREA:
            source, target, x, y = _COPY_AREA.unpack_from(request)
            if target == self._main_window and source in self._pictures:
                return Picture(self._pictures[source], x, y)
        elif opcode == IMAGE_TEXT:
            length, target, x, y = unpack_from("<xB2xI4xhh", request)
            if target == self._main_window and (words := request[16 : 16 + length].strip()):
                return Text(words.decode("latin-1"), x, y)
        elif opcode == CREATE_WINDOW:
            window, parent = unpack_from("<4xII", request)
            self._main_window = self._main_window or window
            self._children.setdefault(parent, []).append(window)
        elif opcode == MAP_WINDOW:
            (window,) = unpack_from("<4xI", request)
            if window in self._children.get(self._main_window, ()):
                return Dialog(self._children.pop(window))
        elif opcode == CREATE_PIXMAP:
            if unpack_from("<12xHH", request) == self._picture_size:
                self._pictures[unpack_from("<4xI", request)[0]] = len(self._pictures)
        elif opcode == ALLOC_COLOR:
            color = request[8:14]
            self._reply(color + pack("<2xI", any(color)))
        elif opcode in _FIXED_REPLIES:
            self._reply(_FIXED_REPLIES[opcode])
        return None

    def _reply(self, body: bytes = b"") -> None:
        body = body.ljust(24, b"\0")
        self._unsent += pack("<BxHI", _REPLY, self._sequence & 0xFFFF, (len(body) - 24) // _WORD) + body

    def _receive(self) -> bytes:
        if self._unsent:
            self._connection.sendall(self._unsent)
            self._unsent = b""
        if not (data := self._connection.recv(1 << 16)):
            raise ConnectionResetError("the client closed the connection")
        return data
