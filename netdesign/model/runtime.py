"""What surrounds a solver's run: the cores, Ctrl-C, and the loading of kernels."""

import logging
import os
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

from numba.core import event

from solvers.registry import DEFAULT_SOLVER, SOLVERS


def cores() -> int:
    """Those that this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def ctrl_c_sets(cancel: threading.Event) -> Iterator[None]:
    """The first Ctrl-C asks the solver to finish with what it has; a second one interrupts at once."""
    in_main = threading.current_thread() is threading.main_thread()
    if not in_main or signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
        yield
        return

    def on_ctrl_c(*_: object) -> None:
        cancel.set()
        signal.signal(signal.SIGINT, signal.default_int_handler)

    signal.signal(signal.SIGINT, on_ctrl_c)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, signal.default_int_handler)


class _CompileNotice(event.Listener):
    said = False
    depth = 0  # of compilations within one another

    def on_start(self, started: event.Event) -> None:
        self.depth += 1
        if not self.said and started.data["dispatcher"].py_func.__module__.startswith("solvers."):
            self.said = True
            logging.getLogger("netdesign").warning(
                "Compiling the solver for this computer; later runs of this kind skip it."
            )

    def on_end(self, ended: event.Event) -> None:
        self.depth -= 1


_NOTICE = _CompileNotice()


@cache
def announce_compiling() -> None:
    event.register("numba:compile", _NOTICE)


def is_compiling() -> bool:
    return _NOTICE.depth > 0


def load_kernels() -> None:
    """Those of the default solver, before anybody waits. The first time on a computer compiles them."""
    announce_compiling()
    SOLVERS[DEFAULT_SOLVER].capacities.load()
