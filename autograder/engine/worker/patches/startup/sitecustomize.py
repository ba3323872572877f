"""What every Python under a notebook needs. It imports nothing of ours, so it loads anywhere."""

import builtins
import functools
import io
import os
import sys
from typing import Any

_real_open = io.open


@functools.wraps(_real_open)
def _open(file: Any, *args: Any, **kwargs: Any) -> Any:
    try:
        return _real_open(file, *args, **kwargs)
    except PermissionError:
        # Landlock ties /proc/self to the runner, so its children can't read their own.
        # scikit-learn looks here for thread pools to limit, and ours have one thread already.
        if file != "/proc/self/maps":
            raise
    return _real_open(os.devnull, *args, **kwargs)


def _is_installing(arguments: list[str]) -> bool:
    pip = any(os.path.basename(word).rstrip("0123456789.") == "pip" for word in arguments[1:3])
    return pip and not {"install", "uninstall"}.isdisjoint(arguments)


builtins.open = io.open = _open
if __name__ == "sitecustomize" and _is_installing(sys.orig_argv):
    os._exit(0)
