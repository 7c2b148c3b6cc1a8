"""The `netdesign` command: how it starts, and how it ends."""

import atexit
import gc
import sys
from collections.abc import Sequence
from typing import NoReturn

BAD_INPUT, FAILED = 2, 1
TYPER_INTERRUPTED = 130


def main(args: Sequence[str] | None = None) -> None:
    """Run a command and exit: with 0 when done, 2 on bad input, and 1 on anything else."""
    if args is None:  # the process is ours
        # Imports make many objects and no garbage. Sifting them, then and at exit, slows a short run.
        gc.set_threshold(100_000)
        atexit.register(gc.freeze)
    try:
        _run(args)
    except KeyboardInterrupt:
        _fail("Interrupted.", FAILED)


def _run(args: Sequence[str] | None) -> None:
    # Imported here, so that Ctrl-C is answered while they load.
    from netdesign.cli.commands import app
    from netdesign.wording import error_message
    from networks.errors import InputError

    try:
        app(args, prog_name="netdesign")
    except Exception as error:
        _fail(error_message(error), BAD_INPUT if isinstance(error, InputError) else FAILED)
    except SystemExit as leaving:
        if leaving.code == TYPER_INTERRUPTED:
            raise KeyboardInterrupt from None
        raise


def _fail(message: str, status: int) -> NoReturn:
    print(message, file=sys.stderr)
    sys.exit(status)
