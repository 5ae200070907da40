import concurrent.futures
import os
import tempfile
import threading
import unittest
from pathlib import Path
from unittest import mock

import toolbay_build
from toolbay_build import native, packages, pydantic_core, wasm
from toolbay_build.project import BuildError, Project
from toolbay_build.toolchains import Toolchains


class InFolder(unittest.TestCase):
    def setUp(self):
        self.root = Path(self.enterContext(tempfile.TemporaryDirectory()))


class NativeCodeTest(InFolder):
    def setUp(self):
        super().setUp()
        self.project = Project(self.root, "sample", "1", [], [])

    def installed(self, name, files, is_listed=True):
        info = self.project.packages / f"{name}-1.dist-info"
        info.mkdir(parents=True)
        (info / "METADATA").write_text(f"Name: {name}\nVersion: 1\n")
        (info / "RECORD").write_text("".join(f"{file},,\n" for file in files))
        for file, text in files.items():
            (self.project.packages / file).parent.mkdir(exist_ok=True)
            (self.project.packages / file).write_text(text)
        if is_listed:
            self.project.dependencies.append(f"{name}>=1")

    def refusal(self):
        with self.assertRaises(BuildError) as raised:
            native.check(self.project)
        return str(raised.exception)

    def test_native_code_is_refused_by_name_unless_ignored(self):
        self.installed("Fast_Math", {"_core.cpython-311-darwin.so": ""})
        self.assertRegex(self.refusal(), r"native code.*\n  Fast_Math \(_core")
        self.project.ignore_native.append("fast-math")
        self.assertIsNone(native.check(self.project))

    def test_a_module_compiled_from_source_beside_it_is_no_obstacle(self):
        files = ["parse.py", "parse.cp311-win_amd64.pyd", "ab12__mypyc.so"]
        self.installed("both", dict.fromkeys(files, ""))
        self.assertIsNone(native.check(self.project))

    def test_ignoring_is_advised_only_for_a_package_that_has_a_fallback(self):
        for name, source in [
            ("optional", "try:\n    from . import fast\nexcept ImportError:\n    fast = None"),
            ("needed", "from . import fast"),
            ("lxml", ""),
        ]:
            self.installed(name, {f"{name}/__init__.py": source, f"{name}/fast.abi3.so": ""})
        self.installed("brought", {"brought.abi3.so": ""}, is_listed=False)
        refusal = self.refusal()
        self.assertIn('ignore-native = ["optional"]', refusal)
        self.assertRegex(refusal, "needed .* use a pure-Python package")
        self.assertRegex(refusal, "lxml .* use xml.etree")
        self.assertRegex(refusal, "brought .* another dependency")

    def test_pydantic_core_is_built_unless_ignored(self):
        self.installed("pydantic_core", {"pydantic_core/_pydantic_core.abi3.so": ""})
        self.assertEqual(native.check(self.project), "1")
        self.project.ignore_native.append("pydantic-core")
        self.assertIsNone(native.check(self.project))


class ToolchainsTest(InFolder):
    def test_builds_at_once_make_an_entry_once(self):
        start, drafts = threading.Barrier(4), []

        def fill(folder, scratch):
            drafts.append(folder)
            (folder / "tool").write_text("whole")

        def build(_):
            start.wait()
            return (Toolchains(self.root).entry("tool-1", fill) / "tool").read_text()

        with concurrent.futures.ThreadPoolExecutor(4) as pool:
            self.assertEqual(list(pool.map(build, range(4))), ["whole"] * 4)
        self.assertEqual(len(drafts), 1)

    def test_a_failed_or_killed_build_leaves_nothing_behind(self):
        def fail(folder, scratch):
            (folder / "half").touch()
            raise BuildError

        (self.root / ".tool-1.draft-killed").mkdir()
        self.assertRaises(BuildError, Toolchains(self.root).entry, "tool-1", fail)
        self.assertEqual(os.listdir(self.root), [".tool-1.lock"])

    def test_what_rust_lacks_is_named_with_its_cure(self):
        tools = self.root / "bin"
        tools.mkdir()
        self.enterContext(mock.patch.dict(os.environ, PATH=str(tools)))
        toolchains = Toolchains(self.root)
        with self.assertRaisesRegex(BuildError, "Rust is not installed.*https://rustup.rs"):
            pydantic_core.library("1", toolchains)
        for name in ("cargo", "rustc"):
            (tools / name).write_text(f"#!/bin/sh\necho {self.root}")
            (tools / name).chmod(0o755)
        with self.assertRaisesRegex(
            BuildError, "lacks the target.*rustup target add wasm32-wasip2"
        ):
            pydantic_core.library("1", toolchains)

    def test_only_the_custom_sections_that_match_are_removed(self):
        header, data = b"\0asm\1\0\0\0", b"\x0b\x04mark"
        kept, removed = b"\0\x02\x01a", b"\0\x82\x01\x01b" + b"mark" * 32
        module = header + removed + kept + data + removed
        self.assertEqual(wasm.without_custom_sections(module, b"mark"), header + kept + data)


class ProjectTest(InFolder):
    def test_restoring_removes_the_toolchain_of_release_1_and_installs_none(self):
        project = Project(self.root, "sample", "1", [], [])
        (project.work / "toolchain/componentize_py").mkdir(parents=True)
        toolbay_build.restore(project)
        self.assertEqual(os.listdir(project.work), ["packages"])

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
            ('[project]\nname = "a"\ndependencies = ["FastMCP>=2"]', "toolbay.fastmcp"),
            ("[tool.toolbay]\nignore_native = []", "no key `ignore_native`"),
        ]:
            with self.subTest(text):
                (self.root / "main.py").touch()
                (self.root / "pyproject.toml").write_text(text)
                self.assertRaisesRegex(BuildError, problem, Project.read, self.root)
