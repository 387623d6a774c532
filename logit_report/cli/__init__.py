"""The command's entry point: it turns whatever happens into a message and an exit status."""

from __future__ import annotations

import gc
import os
import sys
from collections.abc import Callable, Sequence
from contextvars import copy_context
from typing import NoReturn

from logit_report.cli.invocation import Invocation
from logit_report.errors import LogitReportError
from logit_report.report.wording.advice import RESPELL

REFUSED, DIFFERS, INTERRUPTED = 1, 3, 130


def launch() -> NoReturn:
    # Importing makes many objects and no garbage, so the collector's usual searches are wasted, both on the
    # way and at exit. They take a fifth of a small job's time.
    gc.set_threshold(100_000)
    status = main()
    gc.freeze()
    sys.exit(status)


def main(argv: Sequence[str] | None = None) -> int:
    invocation = Invocation()

    def work() -> int:
        invocation.read(argv)
        # numpy and pandas are imported only now, so that --help and a slip in the flags answer at once.
        from logit_report.cli.command import run

        context = copy_context()  # The spelling ends with this run, even if Python goes on.
        context.run(RESPELL.set, invocation.advice)
        return 0 if context.run(run, invocation) else DIFFERS

    return guarded(work, invocation.parser.prog, invocation.worded)


def guarded(work: Callable[[], int], program: str, worded: Callable[[LogitReportError], str]) -> int:
    """A user's mistake, a full disk, a closed pipe or Ctrl-C gets a message, and never a traceback."""
    try:
        try:
            return work()
        finally:
            print(end="", flush=True)
    except LogitReportError as refusal:
        print(f"{program}: {worded(refusal)}", file=sys.stderr)
        return REFUSED
    except MemoryError:
        print(f"{program}: Out of memory. Use a smaller model, or a lower --memory.", file=sys.stderr)
        return REFUSED
    except OSError as error:
        # Files have messages of their own, so it is the standard output that failed. It is pointed at
        # nothing, or else Python would try to flush it again at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        if isinstance(error, BrokenPipeError):
            return 0
        print(f"{program}: Cannot print the result: {error.strerror}. Write it with -o.", file=sys.stderr)
        return REFUSED
    except KeyboardInterrupt:
        print(f"\n{program}: Interrupted.", file=sys.stderr)
        return INTERRUPTED
