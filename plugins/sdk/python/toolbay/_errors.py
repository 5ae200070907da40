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


def expected(error: BaseException) -> Error:
    """Turns any exception into an `Error`, and logs the traceback of one that was none."""
    if isinstance(error, Error):
        return error
    frames = error.__traceback__
    while frames and frames.tb_next and frames.tb_frame.f_globals.get("__package__") in _OWN:
        frames = frames.tb_next
    sys.stderr.write("".join(traceback.format_exception(type(error), error, frames)))
    name = type(error).__name__
    return Error(f"{name}: {error}" if str(error) else name)


_OWN = ("toolbay", "toolbay._guest")
