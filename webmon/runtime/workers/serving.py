"""What a worker process runs. It reads jobs from its standard input, and ends when that closes."""

import faulthandler
import gc
import os
import pickle
import signal
import sys
from contextlib import suppress
from typing import IO, Any

_GRACE = 60  # seconds past a job's limit, by when a parent that is alive has ended it
_PR_SET_PDEATHSIG = 1

is_a_worker = False


def send(stream: IO[bytes], message: Any) -> None:
    stream.write(pickle.dumps(message, pickle.HIGHEST_PROTOCOL))
    stream.flush()


def serve() -> None:
    global is_a_worker
    is_a_worker = True
    gc.set_threshold(20_000, 4, 4)  # seldom, but each laid-out page leaves cycles
    jobs, answers = sys.stdin.buffer, os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # what a library prints is no answer
    _live_as_long_as_the_parent()
    send(answers, os.getpid())  # on Windows, the process that was started may be only a launcher
    shared: tuple[Any, ...] = ()
    while True:
        try:
            function, arguments, seconds, newly_shared = pickle.load(jobs)
        except EOFError:
            os._exit(0)
        shared = shared if newly_shared is None else newly_shared
        if sys.platform != "linux":
            faulthandler.dump_traceback_later(3 * seconds + _GRACE, exit=True)
        send(answers, _outcome(function, (*shared, *arguments)))
        del arguments
        faulthandler.cancel_dump_traceback_later()


def _outcome(function: Any, arguments: tuple[Any, ...]) -> tuple[Any, Exception | None]:
    try:
        return function(*arguments), None
    except Exception as error:  # noqa: BLE001 - it is raised again in the parent
        from traceback import format_exc

        error.add_note(format_exc())
        return None, error


def _live_as_long_as_the_parent() -> None:
    for number in (signal.SIGINT, signal.SIGTERM):  # a whole group gets these, and the parent decides
        signal.signal(number, signal.SIG_IGN)
    if sys.platform == "linux":
        with suppress(ImportError, OSError, AttributeError):
            import ctypes
            import resource

            resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
            ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
