"""Fits `tempfile` and `sqlite3` to a component."""

import functools
import os
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote, urlsplit

from . import adapters

_SQLITE_MAGIC = b"SQLite format 3\0"
# Where the header gives the version that is needed to read the file, and the version that is WAL.
_READ_VERSION = 19
_WAL = 2
# SQLite's own limit on a value's length.
_LONGEST_BLOB = 1_000_000_000


def adapt_tempfile(module: Any) -> None:
    """Lets a plugin's top level name a path in `/tmp`, which is not there during the build."""
    find = module._get_default_tempdir

    def find_or_assume(*args: Any) -> Any:
        try:
            return find(*args)
        except FileNotFoundError:
            return "/tmp"

    module._get_default_tempdir = find_or_assume


def adapt_sqlite3(module: Any) -> None:
    connect = module.connect

    @functools.wraps(connect)
    def checked_connect(database: Any, *args: Any, **options: Any) -> Any:
        name = os.fsdecode(database)
        path, query = name, ""
        if options.get("uri") and name.startswith("file:"):
            parts = urlsplit(name)
            path, query = unquote(parts.path), parts.query
        # SQLite itself would say that the file is not a database.
        if _is_in_wal_mode(path):
            raise module.OperationalError(
                f"{path} is in WAL mode, which needs shared memory that a plugin does not have. "
                "Outside Toolbay, run `sqlite3 FILE 'PRAGMA journal_mode=DELETE'` on it or a copy."
            )
        # SQLite would try to write first, and the host would tell the caller of that denial.
        if os.path.isfile(path) and not os.access(path, os.W_OK) and "mode=" not in query:
            database = f"file:{quote(path, safe='')}?mode=ro&{query}"
            options["uri"] = True
        try:
            connection = connect(database, *args, **options)
        except module.OperationalError as error:
            # SQLite says only that it is unable to open the file.
            if why := _why_out_of_reach(path):
                error.args = (f"{error}: {why}",)
            raise
        # This build of SQLite has no source of randomness, so each instance would repeat the last.
        connection.create_function("random", 0, _random)
        connection.create_function("randomblob", 1, _random_blob)
        return connection

    module.connect = module.dbapi2.connect = checked_connect


def _why_out_of_reach(path: str) -> str | None:
    folder = Path(os.path.abspath(path)).parent
    if path in ("", ":memory:") or os.path.isdir(folder):
        return None
    if adapters.is_building:
        return f"the top level has no granted folders, so open {path} inside a handler"
    # A component sees nothing above a granted folder, not even the root.
    if any(os.path.isdir(above) for above in folder.parents):
        return f"the folder {folder} does not exist"
    if not folder.name:
        return f"{path} is in no granted folder. Give it a path in one that the operator grants"
    return (
        f"{path} is in no granted folder. "
        f"The operator can grant one with `toolbay grant NAME --write {folder}=FOLDER`"
    )


def _is_in_wal_mode(path: str) -> bool:
    if path in ("", ":memory:"):
        return False
    try:
        with open(path, "rb", buffering=0) as file:
            header = file.read(_READ_VERSION + 1)
    except OSError:
        return False
    return header.startswith(_SQLITE_MAGIC) and header[_READ_VERSION:] == bytes([_WAL])


def _random() -> int:
    # SQLite leaves out the least integer, on which `abs` would overflow.
    return max(int.from_bytes(os.urandom(8), signed=True), 1 - 2**63)


def _random_blob(size: Any) -> bytes:
    length = max(int(size or 0), 1)
    if length > _LONGEST_BLOB:
        raise OverflowError
    return os.urandom(length)
