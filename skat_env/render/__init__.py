"""A table as text or as an image. Neither needs a display."""

from skat_env.render.image import render_image
from skat_env.render.text import render_text

__all__ = ["render_image", "render_text"]
