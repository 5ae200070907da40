"""Why a database could not be opened, with folders that look as a component's do."""

import sqlite3
import unittest
from types import SimpleNamespace
from unittest import mock

from toolbay._runtime import adapters, files


def refusal(database, *, is_building=False, **options):
    def connect(*_, **__):
        raise sqlite3.OperationalError("unable to open database file")

    module = SimpleNamespace(
        connect=connect, dbapi2=SimpleNamespace(), OperationalError=sqlite3.OperationalError
    )
    files.adapt_sqlite3(module)
    with (
        mock.patch.object(adapters, "is_building", is_building),
        mock.patch("os.path.isdir", lambda folder: str(folder) == "/granted"),
    ):
        try:
            module.connect(database, **options)
        except sqlite3.OperationalError as error:
            return str(error)


class RefusalTest(unittest.TestCase):
    def test_a_folder_that_is_not_granted_is_named_with_the_grant(self):
        for said in (refusal("/shop/a.db"), refusal("file:/shop/a.db?mode=ro", uri=True)):
            self.assertRegex(said, "^unable to open database file: /shop/a.db is in no granted")
            self.assertIn("--write /shop=FOLDER", said)

    def test_no_grant_is_advised_where_none_would_help(self):
        self.assertEqual(refusal("/granted/a.db"), "unable to open database file")
        self.assertIn("the folder /granted/old does not exist", refusal("/granted/old/a.db"))
        self.assertIn("Give it a path in one", refusal("/a.db"))
        self.assertIn("inside a handler", refusal("/shop/a.db", is_building=True))
