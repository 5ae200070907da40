"""How a function ends without its value."""

import sys
import traceback


class Error(Exception):
    """An expected failure. From a tool, the model reads its message, and nothing is logged."""


class NotFound(Error):
    """There is no such resource."""


class InvalidArguments(Error):
    """The arguments are wrong."""


class ProtocolError(Error):
    """A protocol error even from a tool: the client sees it and the model usually does not."""


def leaves(error: BaseException) -> list[BaseException]:
    """The exceptions of a group, such as a `TaskGroup` raises, or else this one alone."""
    if isinstance(error, BaseExceptionGroup):
        return [leaf for inner in error.exceptions for leaf in leaves(inner)]
    return [error]


def expected(error: BaseException) -> Error:
    """Turns any exception into an `Error`, and logs the traceback of one that was none."""
    causes = leaves(error)
    if not all(isinstance(cause, Error) for cause in causes):
        log(error)
    first = causes[0]
    if isinstance(first, Error):
        return first
    name = type(first).__name__
    return Error(f"{name}: {first}" if str(first) else name)


def log(error: BaseException) -> None:
    """Writes the traceback to the server's log, from the author's first frame on."""
    frames = error.__traceback__
    while frames and frames.tb_next and frames.tb_frame.f_globals.get("__package__") in _OWN:
        frames = frames.tb_next
    sys.stderr.write("".join(traceback.format_exception(type(error), error, frames)))


_OWN = ("toolbay", "toolbay._guest", "toolbay._runtime", "toolbay.fastmcp", "asyncio")
