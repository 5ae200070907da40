"""Run with `python3 -m unittest`."""

import sys
import unittest
from pathlib import Path

# The SDK and the dependencies are here. In a fresh clone, `toolbay restore` puts them back.
sys.path.insert(0, str(Path(__file__).parent / ".toolbay/plugins/sdk/python"))
sys.path.insert(0, str(Path(__file__).parent / ".toolbay/packages"))

from toolbay.testing import Client

from main import plugin


class GreetTest(unittest.TestCase):
    def test_greets_by_name(self):
        result = Client(plugin).call("greet", name="Ada")
        self.assertEqual(result.text, "Hello, Ada!")
