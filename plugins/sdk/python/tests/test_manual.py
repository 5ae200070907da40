"""The tests that the manual shows pass as they stand, in a project that has just been restored."""

import re
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import pydantic
from toolbay_build.project import SDK


def code_in(page, language):
    """The blocks in that language, whether or not they name a file."""
    text = (SDK.parents[2] / "docs" / page).read_text(encoding="utf-8")
    block = rf"^```{language}(?: file=\S+)?\n(.*?)^```"
    return "\n\n".join(re.findall(block, text, re.MULTILINE | re.DOTALL))


class ManualTest(unittest.TestCase):
    def test_each_pages_test_passes_against_its_examples(self):
        for page in ("python.md", "fastmcp.md"):
            with self.subTest(page), tempfile.TemporaryDirectory() as folder:
                root = Path(folder)
                # A page tags its test `py`, which keeps it out of the blocks that make `main.py`.
                (root / "main.py").write_text(code_in(page, "python"))
                (root / "test_main.py").write_text(code_in(page, "py"))
                (root / ".toolbay/plugins/sdk").mkdir(parents=True)
                (root / ".toolbay/plugins/sdk/python").symlink_to(SDK)
                (root / ".toolbay/packages").symlink_to(Path(pydantic.__file__).parents[1])
                command = [sys.executable, "-E", "-S", "-B", "-m", "unittest"]
                finished = subprocess.run(command, cwd=root, capture_output=True, text=True)
                self.assertEqual(finished.returncode, 0, finished.stderr)
                self.assertIn("Ran 1 test", finished.stderr)
