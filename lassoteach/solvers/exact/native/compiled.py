"""Have Numba turn functions into machine code when they are first used, and keep that on disk.

Compiled code here makes no arrays: it works in those that Python gives it. So it need not count
references to them, which would take longer than its short loops do.
"""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

from numba import njit, types
from numba.core import event

from lassoteach.core import families, leverage

Function = TypeVar("Function", bound=Callable[..., Any])

OPTIONS: dict[str, Any] = {
    "_nrt": False,  # no reference counts
    "error_model": "numpy",  # 1 / 0 is infinite
    "fastmath": {"contract"},  # a * b + c may be one instruction
    "no_cfunc_wrapper": True,
}
# Numba's cache notices edits to a function's own file, but not to those that it draws on.
SOURCES = [*sorted(Path(__file__).parents[1].rglob("*.py")), families.__file__, leverage.__file__]
VERSION = hashlib.sha256(b"".join(Path(str(f)).read_bytes() for f in SOURCES)).hexdigest()[:12]


def inner(function: Function) -> Function:
    """Compile a function that only compiled code calls."""
    dispatcher = njit(function, no_cpython_wrapper=True, **OPTIONS)
    # Numba would otherwise compile it again for each constant that it is called with.
    typed = dispatcher.get_call_template
    dispatcher.get_call_template = lambda args, kws: typed(tuple(map(types.unliteral, args)), kws)
    return dispatcher


def compiled(function: Function) -> Function:
    """Compile a function that Python calls. Other threads may run meanwhile."""
    function.__qualname__ += f"_{VERSION}"
    dispatcher = njit(function, nogil=True, **OPTIONS)
    with suppress(RuntimeError):  # there is no folder to write to
        dispatcher.enable_caching()
    return dispatcher


class _Notice(event.Listener):
    def __init__(self, say: Callable[[], None]) -> None:
        self.say = say

    def on_start(self, started: Any) -> None:
        if started.data["dispatcher"].py_func.__qualname__.endswith(VERSION):
            self.say()

    def on_end(self, ended: Any) -> None:
        """There is nothing more to say."""


def when_compiling(say: Callable[[], None]) -> Any:
    """A context that calls `say` before each wait for the compiler."""
    return event.install_listener("numba:compile", _Notice(say))
