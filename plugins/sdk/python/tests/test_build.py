import tempfile
import unittest
from pathlib import Path
from unittest import mock

from toolbay_build import native, packages
from toolbay_build.project import BuildError, Project


class BuildTest(unittest.TestCase):
    def setUp(self):
        self.root = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def installed(self, name, *files):
        info = self.root / f"{name}-1.dist-info"
        info.mkdir()
        (info / "METADATA").write_text(f"Name: {name}\nVersion: 1\n")
        (info / "RECORD").write_text("".join(f"{file},,\n" for file in files))
        for file in files:
            (self.root / file).touch()

    def test_native_code_is_refused_by_name_unless_ignored(self):
        self.installed("Fast_Math", "_core.cpython-311-darwin.so")
        with self.assertRaisesRegex(BuildError, r"native code.*\n  Fast_Math \(_core"):
            native.check(self.root, [])
        native.check(self.root, ["fast-math"])

    def test_a_module_compiled_from_source_beside_it_is_no_obstacle(self):
        self.installed("both", "parse.py", "parse.cp311-win_amd64.pyd", "ab12__mypyc.so")
        self.installed("other", "lib.dll")
        with self.assertRaises(BuildError) as refusal:
            native.check(self.root, [])
        self.assertIn('ignore-native = ["other"]', str(refusal.exception))

    def test_packages_are_installed_only_when_the_list_changes_or_pip_failed(self):
        target = self.root / "packages"
        with mock.patch("subprocess.run") as pip:
            pip.return_value.returncode = 1
            self.assertRaisesRegex(BuildError, "not install a", packages.install, ["a"], target)
            pip.return_value.returncode = 0
            packages.install(["a"], target)
            (target / "a.py").touch()
            packages.install(["a"], target)
            self.assertEqual(pip.call_count, 2)
            packages.install(["b"], target)
        self.assertEqual((pip.call_count, (target / "a.py").exists()), (3, False))

    def test_a_faulty_project_says_what_is_wrong(self):
        for text, problem in [
            ("[project", "pyproject.toml"),
            ("[project]", "must be strings"),
            ('[project]\nname = "a"\ndependencies = "b"', "list of strings"),
            ("[tool.toolbay]\nignore_native = []", "no key `ignore_native`"),
        ]:
            with self.subTest(text):
                (self.root / "main.py").touch()
                (self.root / "pyproject.toml").write_text(text)
                self.assertRaisesRegex(BuildError, problem, Project.read, self.root)
