"""These pass in plain Python, and in a component that has no grant."""

import contextlib
import functools
import sqlite3
import tempfile
import unittest
from pathlib import Path


class TemporaryTest(unittest.TestCase):
    def test_each_kind_of_file_holds_what_is_written(self):
        for make in (
            tempfile.TemporaryFile,
            tempfile.NamedTemporaryFile,
            functools.partial(tempfile.SpooledTemporaryFile, 2),
        ):
            with self.subTest(make), make() as file:
                file.write(b"kept")
                file.seek(0)
                self.assertEqual(file.read(), b"kept")

    def test_a_folder_goes_with_all_that_is_in_it(self):
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "a/b").mkdir(parents=True)
            Path(folder, "a/b/c").write_text("deep")
            self.assertEqual(Path(folder, "a/b/c").read_text(), "deep")
        self.assertFalse(Path(folder).exists())


class SqliteTest(unittest.TestCase):
    def setUp(self):
        self.path = Path(self.enterContext(tempfile.TemporaryDirectory()), "a b.db")
        self.first = self.connect(self.path)
        self.first.execute("create table t (id default (randomblob(16)), n)")

    def connect(self, database, **options):
        return self.enterContext(contextlib.closing(sqlite3.connect(database, **options)))

    def test_only_what_is_committed_stays(self):
        with self.first:
            self.first.execute("insert into t (n) values (1)")
        self.first.execute("insert into t (n) values (2)")
        self.first.rollback()
        second = self.connect(f"{self.path.as_uri()}?mode=ro", uri=True)
        self.assertEqual(second.execute("select length(id), n from t").fetchall(), [(16, 1)])

    def test_a_writer_keeps_another_out(self):
        self.first.execute("begin immediate")
        with self.assertRaisesRegex(sqlite3.OperationalError, "locked"):
            self.connect(self.path, timeout=0.01).execute("begin immediate")

    def test_a_sort_spills_into_temporary_files(self):
        self.first.execute("pragma cache_size = 10")
        with self.first:
            self.first.executemany("insert into t values (zeroblob(500), ?)", zip(range(8000)))
        rows = self.first.execute("select n, id from t order by -n").fetchall()
        self.first.execute("vacuum")
        self.assertEqual((len(rows), rows[0][0]), (8000, 7999))
