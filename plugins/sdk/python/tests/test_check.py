"""The quick check, through the script that `toolbay build` runs."""

import json
import os
import shutil
import socket
import subprocess
import sys
import sysconfig
import tempfile
import textwrap
import unittest
from pathlib import Path

from toolbay_build import syntax
from toolbay_build.project import SDK

HEAD = "from toolbay import Plugin\nplugin = Plugin()\n"
TOOL = '@plugin.tool\ndef greet(name: str) -> str:\n    """Greets."""\n'
FALLING_BACK = "import os\ntry: os.environ['A']\nexcept KeyError: "


class CheckTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        """Makes a folder of toolchains with the ruff that lints this repository."""
        cls.toolchains = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        name = f"{syntax.PARSER.replace('==', '-')}-{sysconfig.get_platform()}"
        (cls.toolchains / name / "bin").mkdir(parents=True)
        ruff = shutil.which("ruff", path=sysconfig.get_path("scripts"))
        (cls.toolchains / name / "bin/ruff").symlink_to(ruff)

    def setUp(self):
        self.root = Path(self.enterContext(tempfile.TemporaryDirectory()))
        (self.root / "pyproject.toml").write_text('[project]\nname = "sample"')

    def check(self, main, **modules):
        """The exit status, all that was printed, and the description if there is one."""
        for name, source in {"main": main, **modules}.items():
            (self.root / f"{name}.py").write_text(textwrap.dedent(source))
        output = self.root / ".toolbay/described.json"
        finished = subprocess.run(
            [sys.executable, SDK / "build.py", "--describe", output],
            cwd=self.root,
            env={**os.environ, "TOOLBAY_TOOLCHAINS": str(self.toolchains), "PRIVATE": "x"},
            capture_output=True,
            text=True,
        )
        description = json.loads(output.read_text()) if output.exists() else None
        return finished.returncode, finished.stdout + finished.stderr, description

    def test_a_plugin_is_described_under_any_name_and_in_silence(self):
        source = f"{HEAD}{TOOL}import os\nprint('loud')\nassert not os.environ\n"
        status, printed, description = self.check(source.replace("plugin", "mcp"))
        self.assertEqual((status, printed, description["tools"][0]["name"]), (0, "", "greet"))

    def test_a_mistake_is_shown_with_its_file_and_line(self):
        for source, line, message in [
            ("def broken(:\n", 3, "SyntaxError"),
            ("type Name = str\nif True\n", 4, "SyntaxError"),
            ("def f():\n    await f()", 4, "'await' outside async function"),
            (TOOL + TOOL, 6, "greet is offered twice"),
            ("@plugin.tool\ndef f(x: complex) -> str: ...", 3, "complex"),
            ("@plugin.tool\ndef f(x: Strr) -> str: ...", 4, "'Strr' is not defined"),
            ("@plugin.tool(readonly=True)\ndef f() -> str: ...", 3, "readonly"),
            ("@plugn.tool\ndef f() -> str: ...", 3, "'plugn' is not defined"),
            ("@plugin.tol\ndef f() -> str: ...", 3, "no attribute 'tol'"),
            ("plugin.requests.net()", 3, "missing"),
            ("from toolbay import Feld", 3, "Feld"),
            ("import absent", 3, "Add its package to `dependencies`"),
            ("from fastmcp.exceptions import ToolError", 3, "Write `toolbay.fastmcp`"),
            ("from mcp.types import Icon", 3, "write `mcp_types`"),
            ("import os\nKEY = os.environ['PRIVATE']", 4, "Read it inside a handler"),
            (f"{FALLING_BACK}os.environ['B']", 5, "Read it inside a handler"),
        ]:
            with self.subTest(source):
                status, printed, description = self.check(HEAD + source)
                self.assertEqual((status, description), (1, None), printed)
                self.assertIn(f'File "main.py", line {line}', printed)
                self.assertIn(message, printed)
                self.assertNotIn('File "/', printed)

    def test_a_read_of_the_environment_at_the_top_level_is_warned_of(self):
        for source, subject in [
            ("TOKEN = os.getenv('PRIVATE', '')", "the variable PRIVATE"),
            ("for _ in 'ab': os.environ.get('A')", "the variable A"),
            ("DEBUG = 'A' in os.environ", "the variable A"),
            ("os.getenvb(b'A')", "the variable A"),
            ("def token(): return os.getenv('A')\nTOKEN = token()", "the variable A"),
            ("SETTINGS = os.environ.copy()", "the environment"),
            ("os.getenv('A')\nimport sys\nsys.platform", "the variable A"),
            ("if not os.getenv('A'): raise RuntimeError", "the variable A"),
        ]:
            with self.subTest(source):
                status, printed, _ = self.check(f"{HEAD}import other", other=f"import os\n{source}")
                self.assertEqual(status, 0, printed)
                [warning] = printed.splitlines()
                self.assertIn(f"warning: other.py, line 2: {subject} is read", warning)
                self.assertIn("Read it inside a handler", warning)

    def test_other_uses_of_the_environment_are_not_warned_of(self):
        for source in [
            "@plugin.tool\ndef key() -> str: return os.environ['A']",
            "os.environ['A'] = 'a'\nos.environ['A']",
            "os.environ.setdefault('A', 'a')\nos.environ.pop('B', None)",
            "import urllib.request\nurllib.request.getproxies()\nos.path.expanduser('~')",
            "from dataclasses import dataclass, field\n@dataclass\nclass Order:\n"
            "    shop: str = field(default_factory=lambda: os.getenv('A', ''))\n"
            "@plugin.tool\ndef place(order: Order) -> str: ...",
        ]:
            with self.subTest(source):
                status, printed, description = self.check(f"{HEAD}import os\n{source}")
                self.assertEqual((status, printed, bool(description)), (0, "", True))

    def test_a_variable_that_the_build_may_have_or_do_without_is_no_error(self):
        for source in [
            "os.environ['PYTHONHOME']",
            f"{FALLING_BACK}from itertools import batched",
            "try: import annotationlib\nexcept Exception: os.environ['A']",
            "if os.path.exists('/1/main.py'): os.environ['A'] = 'a'\nos.environ['A']",
        ]:
            with self.subTest(source):
                status, printed, _ = self.check(f"{HEAD}import os\n{source}")
                self.assertEqual(status, 0, printed)

    def test_a_module_that_only_a_call_imports_is_parsed(self):
        status, printed, _ = self.check(f"{HEAD}def late():\n    import other", other="\n1 +")
        self.assertEqual(status, 1)
        self.assertIn('File "other.py", line 2', printed)

    def test_a_module_needs_exactly_one_plugin(self):
        for source in ("", f"{HEAD}second = Plugin()"):
            status, printed, _ = self.check(source)
            self.assertEqual(status, 1)
            self.assertIn("must hold one plugin", printed)

    def test_what_the_component_may_take_is_never_refused(self):
        for source in [
            "type Name = str",
            'greeting = t"{plugin}" and f"{"nested"}"',
            "import annotationlib",
            "from itertools import batched",
            "import uuid\nuuid.uuid7()",
            "def helper(x: Later) -> Later: ...\nclass Later: ...",
            "class Node:\n    child: Node | None",
            "import wit_world",
            "open('/1/pyproject.toml').close()",
            "import sys\nif sys.platform != 'wasi':\n    import absent",
            "try:\n    import annotationlib\nexcept Exception:\n    import absent",
        ]:
            with self.subTest(source):
                self.assertEqual(self.check(HEAD + source)[:2], (0, ""))

    def test_the_top_level_reaches_nothing_and_changes_nothing(self):
        listener = self.enterContext(socket.create_server(("127.0.0.1", 0)))
        listener.setblocking(False)
        (self.root / "kept").write_text("as it was")
        attempts = [
            "open('made', 'w')",
            "open('kept', 'a').write('changed')",
            "os.remove('kept')",
            "os.rename('kept', 'made')",
            "os.mkdir('made')",
            "os.system('touch made')",
            "subprocess.run(['touch', 'made'])",
            "sqlite3.connect('made').execute('create table t (a)')",
            f"socket.create_connection({listener.getsockname()})",
        ]
        guarded = "".join(f"try: {attempt}\nexcept OSError: pass\n" for attempt in attempts)
        _, _, description = self.check(f"import os, socket, sqlite3, subprocess\n{guarded}{HEAD}")
        self.assertEqual(description["tools"], [])
        self.assertCountEqual(
            os.listdir(self.root), [".toolbay", "kept", "main.py", "pyproject.toml"]
        )
        self.assertEqual((self.root / "kept").read_text(), "as it was")
        self.assertRaises(BlockingIOError, listener.accept)
