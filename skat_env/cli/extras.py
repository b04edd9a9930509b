"""Telling the user which extra a command needs."""

from importlib.util import find_spec

from skat_env.errors import SkatError

_EXTRAS = {
    "train": ("torch", "tensorboard", "onnx", "onnxscript", "pydantic", "tomli_w"),
    "web": ("fastapi", "uvicorn"),
}


def require_extra(extra: str) -> None:
    if missing := [module for module in _EXTRAS[extra] if find_spec(module) is None]:
        raise SkatError(
            f"this command needs the {extra} extra ({', '.join(missing)} not found); "
            f"in the project's folder, run: pip install '.[{extra}]'"
        )
