import importlib
import os
import sys
import tempfile
import unittest
from importlib import metadata, resources
from pathlib import Path
from unittest import mock

from toolbay._snapshot import files, preload, reseeding
from toolbay._snapshot.bundle import Bundle

PROJECT = {
    "entry.py": "def late():\n    from shop import cart\n    import absent_everywhere",
    "shop/__init__.py": "",
    "shop/cart.py": "from .till import total",
    "shop/till.py": "def total():\n    import colorsys\n    return 3",
    "shop/data/prices.txt": "3",
    "loose/part.py": "VALUE = 1",
    "loose/token.txt": "private",
    "token.txt": "private",
    "test_entry.py": "",
    "env/pyvenv.cfg": "",
    "env/module.py": "",
    ".toolbay/module.py": "",
}


@unittest.skipIf(os.name == "nt", "the bundle runs in WebAssembly, where paths have slashes")
class SnapshotTest(unittest.TestCase):
    def bundled(self, tree, select):
        """Bundles these files, and then removes them from the disk."""
        bundle = Bundle()
        with tempfile.TemporaryDirectory() as self.root:
            for name, text in tree.items():
                Path(self.root, name).parent.mkdir(exist_ok=True)
                Path(self.root, name).write_text(text)
            for path in select(self.root):
                bundle.add(path)
        self.enterContext(mock.patch.object(sys, "path", [*sys.path, self.root]))
        self.enterContext(mock.patch.object(sys, "meta_path", [bundle, *sys.meta_path]))
        self.enterContext(mock.patch.dict(sys.modules))
        return bundle

    def test_a_project_brings_modules_and_package_data_alone(self):
        bundle = self.bundled(PROJECT, files.of_project)
        names = {path.removeprefix(f"{self.root}/") for path in bundle.files}
        self.assertEqual(names, set(list(PROJECT)[:6]))

    def test_modules_and_their_data_are_found_without_files(self):
        self.bundled(PROJECT, files.of_project)
        self.assertEqual(importlib.import_module("shop.cart").total(), 3)
        self.assertEqual(importlib.import_module("loose.part").VALUE, 1)
        [prices] = (resources.files("shop") / "data").iterdir()
        self.assertEqual((prices.name, prices.read_text()), ("prices.txt", "3"))

    def test_the_standard_library_wins_over_a_module_of_the_project(self):
        self.bundled({"colorsys.py": "raise SystemError"}, files.of_project)
        sys.modules.pop("colorsys", None)
        self.assertIn("rgb_to_hsv", vars(importlib.import_module("colorsys")))

    def test_a_dependency_knows_its_version(self):
        tree = {"my_dep-1.2.dist-info/METADATA": "Name: my-dep\nVersion: 1.2\n"}
        self.bundled(tree, files.of_packages)
        self.assertEqual(metadata.version("My-Dep"), "1.2")

    def test_libraries_are_preloaded_and_the_plugins_own_modules_are_not(self):
        bundle = self.bundled(PROJECT, files.of_project)
        sys.modules.pop("colorsys", None)
        preload.libraries(bundle, self.root, "entry")
        self.assertIn("colorsys", sys.modules)
        self.assertNotIn("shop", sys.modules)

    def test_the_placeholder_for_random_gives_way_to_the_real_one(self):
        self.enterContext(mock.patch.dict(sys.modules))
        del sys.modules["random"]
        reseeding.skip_if_unused()
        importlib.import_module("random").seed()
        self.assertLess(importlib.import_module("random").random(), 1)
