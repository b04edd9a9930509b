"""`skat compile`."""

import typer

from skat_env.cli.common import missing_modules
from skat_env.errors import printable


def register(app: typer.Typer) -> None:
    app.command("compile")(compile_kernels)


def compile_kernels() -> None:
    """Compile all kernels ahead of their first use.

    They go beside the package, or into NUMBA_CACHE_DIR if that is set, and serve CPUs like this one.
    """
    from skat_env.engine.cache import checked_saving
    from skat_env.game.rulesets import RULESETS
    from skat_env.precompile import PARTS

    parts = dict(PARTS)
    if not missing_modules("train"):
        from skat_training.precompile import training

        parts["training"] = training
    with checked_saving() as folder:
        for name, run in parts.items():
            typer.echo(f"Compiling: {name}", err=True)
            for ruleset in RULESETS:
                run(ruleset)
    typer.echo(f"Done. The cache is {printable(str(folder))}")
