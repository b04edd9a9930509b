"""Runs `skat` commands while the package, and it alone, finds the system as it would on Windows.

Arguments: one command line each. This tries the package's branches, and nothing of Windows itself.
"""

import builtins
import ctypes
import importlib
import os
import pkgutil
import shlex
import sys
import warnings
from pathlib import Path

import psutil

MISSING_MODULES = {"fcntl", "grp", "pty", "pwd", "resource", "termios"}
MISSING_NAMES = {
    "os": "fchmod fork getuid geteuid killpg mkfifo register_at_fork sched_getaffinity setsid sysconf wait",
    "select": "epoll poll",
    "signal": "SIGALRM SIGCHLD SIGHUP SIGKILL SIGPIPE SIGQUIT SIGUSR1 SIGUSR2 alarm pthread_sigmask",
    "socket": "AF_UNIX SO_REUSEPORT",
}


def open_no_folder(path, *arguments):
    if Path(path).is_dir():
        raise PermissionError(13, "Permission denied", str(path))
    return os.open(path, *arguments)


OTHER_VALUES = {
    "ctypes": {"CDLL": lambda name: ctypes.CDLL({"ucrtbase": None}[name])},
    "os": {"name": "nt", "open": open_no_folder},
    "sys": {"platform": "win32"},
}


class Module:
    def __init__(self, name):
        vars(self).update(OTHER_VALUES.get(name, {}), _name=name)

    def __getattr__(self, name):
        if name in MISSING_NAMES.get(self._name, "").split():
            raise AttributeError(f"Windows has no {self._name}.{name}")
        return getattr(sys.modules[self._name], name)

    def __setattr__(self, name, value):
        setattr(sys.modules[self._name], name, value)


def import_module(name, scope=None, *arguments, plain=builtins.__import__, **keywords):
    is_ours = (scope or {}).get("__name__", "").startswith("skat_")
    if is_ours and name in MISSING_MODULES:
        raise ModuleNotFoundError(f"Windows has no {name}")
    module = plain(name, scope, *arguments, **keywords)
    return Module(name) if is_ours and name in MISSING_NAMES | OTHER_VALUES else module


def refuse_open_files(event, arguments):
    if event in ("os.rename", "os.remove"):
        names = {os.path.realpath(name) for name in arguments if isinstance(name, str)}
        for file in psutil.Process().open_files():
            if file.path in names and not file.path.endswith(".lock"):  # filelock has its own code there.
                sys.exit(f"Windows would refuse {event} while {file.path} is open")


def import_everything():
    for package in map(importlib.import_module, ("skat_env", "skat_training")):
        for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
            # Scripts, and adapters to libraries that are slow to import.
            if not module.name.endswith(("__main__", ".keeper", ".sb3", ".cuda")):
                importlib.import_module(module.name)


if __name__ == "__main__":
    builtins.__import__ = import_module
    sys.addaudithook(refuse_open_files)
    warnings.filterwarnings("error", category=EncodingWarning, module="skat_")
    import_everything()
    from skat_env.cli import main

    for line in sys.argv[1:]:
        sys.argv[1:] = shlex.split(line)
        try:
            main()
        except SystemExit as ending:
            print(f"\nstatus {ending.code or 0}: {sys.argv[1]}", flush=True)
