"""Whether the page fits a small phone, upright and on its side, under a narrow and a wide font."""

from base64 import b64encode
from functools import cache
from importlib.metadata import distribution

SIZES = ({"width": 360, "height": 560}, {"width": 640, "height": 360})
# The fonts do not come from the machine. Each face is a file, its weight and its size.
# DejaVu Sans is as wide as common fonts come, and has Arabic.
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

# Scrolling, text out of its box, and controls that are small, cut off or covered. Only a sheet may scroll.
_FAULTS = """([font, { width: right, height: bottom }]) => {
  const page = document.documentElement;
  page.style.fontFamily = font;
  const faults = page.scrollWidth > right || page.scrollHeight > bottom ? ["the page is too large"] : [];
  const scope = document.querySelector("dialog[open]") ?? document.body;
  // These are tilted, hidden, cut short or scrolled on purpose.
  const exempt = "#fan, .trick, .card, .card *, .unseen, .unseen *, .sprites, select, dd, .bot";
  for (const box of scope.querySelectorAll(`:not(${exempt})`)) {
    if (box.clientWidth && box.scrollWidth > box.clientWidth + 1) faults.push(`overflow: ${box.textContent}`);
  }
  if (/undefined|NaN|\\[object|false|\\bnull\\b/.test(scope.textContent)) faults.push(scope.textContent);
  for (const control of scope.querySelectorAll("button, select, a, summary")) {
    if (control.closest("#sheet-body")) control.scrollIntoView({ block: "center" });
    const { x, y, width, height } = control.getBoundingClientRect();
    const isOnTop = control.contains(document.elementFromPoint(x + width / 2, y + height / 2));
    const isInside = x >= 0 && y >= 0 && x + width <= right && y + height <= bottom;
    const spills = control.matches("#dock *") && control.scrollHeight > height;
    const isFine = isOnTop && isInside && !spills && Math.min(width, height) >= 43.9;
    if (width && !isFine) faults.push(control.id || control.textContent);
  }
  document.querySelector("#sheet-body").scrollTop = 0;
  return faults;
}"""
_HAS_SIZE = "({ width, height }) => matchMedia(`(width: ${width}px) and (height: ${height}px)`).matches"


@cache
def _font_files():
    folder = distribution("matplotlib").locate_file("matplotlib/mpl-data/fonts/ttf")
    names = {name for faces in FONTS.values() for name, _, _ in faces}
    return {name: b64encode((folder / f"{name}.ttf").read_bytes()).decode() for name in names}


def check_layout(page, phase=None):
    """The page is left at its size, in the wide font."""
    if not page.evaluate("document.fonts.size"):
        page.evaluate(_ADD_FONTS, [FONTS, _font_files()])
    for size in sorted(SIZES, key=page.viewport_size.__eq__):
        page.set_viewport_size(size)
        page.wait_for_function(_HAS_SIZE, arg=size, polling=5)
        for font in FONTS:
            faults = page.evaluate(_FAULTS, [font, size])
            assert not faults, f"{phase or 'the page'} at {size} in the {font} font: {faults}"
