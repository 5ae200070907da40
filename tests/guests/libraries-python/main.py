"""Has the usual libraries loaded, and runs the code that a test sends it."""

import asyncio
import io
import os
import sqlite3
import sys
import tempfile
import unittest
import urllib.request
from pathlib import Path
from types import ModuleType
from urllib.parse import urlsplit

import anyio
import httpx
import pg8000.native
import requests
from toolbay import Error, Plugin

# The entry module's plugin need not be called `plugin`.
server = Plugin()

# What the top level makes is shared by every call, and lives through the snapshot.
SCRATCH = Path(tempfile.gettempdir(), "scratch")
SESSION = requests.Session()
CLIENT = httpx.AsyncClient()
asyncio.run(asyncio.sleep(0.001))


@server.tool
def run_tests(source: str) -> str:
    """Runs the test cases of a module, and says how many passed."""
    module = ModuleType("sent")
    exec(compile(source, "sent.py", "exec"), vars(module))
    report = io.StringIO()
    result = unittest.TextTestRunner(report).run(unittest.TestLoader().loadTestsFromModule(module))
    if not result.wasSuccessful():
        raise Error(report.getvalue())
    return f"{result.testsRun} passed"


@server.tool
def evaluate(statements: str) -> str:
    """Runs statements among this module's names, and returns what they assign to `result`."""
    names = dict(globals())
    exec(statements, names)
    return str(names.get("result"))


@server.tool
async def fetch_together(urls: list[str]) -> str:
    """Fetches the URLs at once, and joins their bodies."""
    responses = await asyncio.gather(*map(CLIENT.get, urls))
    return " ".join(response.text for response in responses)


@server.tool
def fetch_with_each(url: str) -> str:
    """Fetches the URL with each client, and names the modules that the call had to import."""
    before = set(sys.modules)
    SESSION.get(url).text.strip()
    httpx.get(url).text.strip()
    anyio.run(CLIENT.get, url)
    with urllib.request.urlopen(url) as response:
        response.read()
    return " ".join(sorted(sys.modules.keys() - before))


@server.tool
def sqlite(database: str, script: list[str]) -> str:
    """Runs the statements in one transaction, and returns the rows of the last."""
    connection = sqlite3.connect(database)
    try:
        with connection:
            return str([connection.execute(statement).fetchall() for statement in script][-1])
    finally:
        connection.close()


@server.tool
def postgres(query: str, tls: bool = False) -> str:
    """Returns the rows of a query to the database that DATABASE_URL names."""
    url = urlsplit(os.environ["DATABASE_URL"])
    with pg8000.native.Connection(
        url.username,
        host=url.hostname,
        port=url.port,
        database=url.path.removeprefix("/"),
        password=url.password,
        ssl_context=tls,
    ) as connection:
        return str(connection.run(query))
