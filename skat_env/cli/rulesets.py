"""`--ruleset`, for commands whose other input may settle it."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from skat_env.bots import Bot
    from skat_env.game import Ruleset

OptionalRuleset = Annotated[
    str | None,
    typer.Option(
        "--ruleset",
        metavar="NAME",
        help="dealer-declares, which has no auction, or tournament. By default, what the other input needs.",
    ),
]


def chosen_ruleset(name: str | None, bots: Iterable["Bot"]) -> "Ruleset | None":
    """The one that is named, or else that of the first bot that plays only one."""
    from skat_env.game import find_ruleset

    if name is None:
        name = next(
            (next(iter(bot.rulesets)) for bot in bots if bot.rulesets and len(bot.rulesets) == 1), None
        )
    return None if name is None else find_ruleset(name)
