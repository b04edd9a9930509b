"""The table in the browser, and the bot API."""

from typing import TYPE_CHECKING

from skat_env.lazy import lazy_names

if TYPE_CHECKING:
    from skat_env.web.app import create_app
    from skat_env.web.limits import Limits

__all__ = ["Limits", "create_app"]

# The command line reads the limits without the web extra.
__getattr__ = lazy_names(__name__, app="create_app", limits="Limits")
