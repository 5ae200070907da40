"""Messages to clients. For the operator's log, print to standard error."""

from . import _host, _json
from ._host import Level, ListKind


def progress(done: float, total: float | None = None, message: str | None = None) -> None:
    """Reports progress, if the client asked for it. `done` must rise with each report."""
    _host.current.progress(float(done), None if total is None else float(total), message)


def log(level: Level, data: object) -> None:
    """Sends text, or anything that is written as JSON, to the client's log."""
    _host.current.log(level, _json.dumps(data))


def list_changed(kind: ListKind) -> None:
    """Tells clients to fetch a list again, and the host to ask for the plugin's `Changes`."""
    _host.current.list_changed(kind)


def resource_updated(uri: str) -> None:
    """Tells the subscribers of one of this plugin's resources to read it again."""
    _host.current.resource_updated(uri)
