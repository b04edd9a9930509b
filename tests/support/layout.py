"""Whether the page fits a phone, under a narrow and a wide font that do not come from the machine."""

from base64 import b64encode
from functools import cache
from importlib.metadata import distribution

# Each face is a file, its weight and its size. DejaVu Sans is as wide as common fonts come, and has Arabic.
FONTS = {
    "narrow": [("DejaVuSans", "400 700", "75%"), ("STIXGeneral", "400 700", "100%")],
    "wide": [("DejaVuSans", "400", "105%"), ("DejaVuSans-Bold", "700", "105%")],
}

# From bytes, since the page's Content-Security-Policy lets it fetch no font.
_ADD_FONTS = """async ([fonts, files]) => {
  for (const [family, faces] of Object.entries(fonts)) {
    for (const [file, weight, sizeAdjust] of faces) {
      const text = atob(files[file]);
      const bytes = new Uint8Array(text.length).map((_, place) => text.charCodeAt(place));
      document.fonts.add(await new FontFace(family, bytes, { weight, sizeAdjust }).load());
    }
  }
}"""

# Sideways scrolling, text out of its box, and controls that are small, cut off or covered.
_FAULTS = """(font) => {
  const page = document.documentElement;
  page.style.fontFamily = font;
  const { width: right, height: bottom } = screen;
  const faults = page.scrollWidth > right ? ["the page is too wide"] : [];
  const scope = document.querySelector("dialog[open]") ?? document.body;
  // These are tilted, hidden, cut short or scrolled on purpose.
  const exempt = "#fan, .trick, .card, .card *, .unseen, .unseen *, .sprites, select, dd";
  for (const box of scope.querySelectorAll(`:not(${exempt})`)) {
    if (box.clientWidth && box.scrollWidth > box.clientWidth + 1) faults.push(`overflow: ${box.textContent}`);
  }
  if (/undefined|NaN|\\[object/.test(scope.textContent)) faults.push(scope.textContent);
  for (const control of scope.matches("body") ? document.querySelectorAll("main button, .bar button") : []) {
    const { x, y, width, height } = control.getBoundingClientRect();
    const isOnTop = control.contains(document.elementFromPoint(x + width / 2, y + height / 2));
    const fits = x >= 0 && x + width <= right && y + height <= bottom && control.scrollWidth <= width + 2;
    if (width && !(isOnTop && fits && Math.min(width, height) >= 43.9)) faults.push(control.id);
  }
  return faults;
}"""


@cache
def _font_files():
    folder = distribution("matplotlib").locate_file("matplotlib/mpl-data/fonts/ttf")
    names = {name for faces in FONTS.values() for name, _, _ in faces}
    return {name: b64encode((folder / f"{name}.ttf").read_bytes()).decode() for name in names}


def check_layout(page, phase=None):
    """The page is left in the wide font."""
    if not page.evaluate("document.fonts.size"):
        page.evaluate(_ADD_FONTS, [FONTS, _font_files()])
    for font in FONTS:
        faults = page.evaluate(_FAULTS, font)
        assert not faults, f"{phase or 'the page'} in the {font} font: {faults}"
