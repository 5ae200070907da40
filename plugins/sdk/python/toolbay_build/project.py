"""A project, as its `pyproject.toml` describes it."""

import re
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

ENTRY = "main"
SDK = Path(__file__).resolve().parents[1]
PLUGIN_PYTHON = (3, 14)


class BuildError(Exception):
    """A failure whose message is all that the author needs."""


@dataclass
class Project:
    root: Path
    name: str
    version: str
    dependencies: list[str]
    ignore_native: list[str]

    @property
    def work(self) -> Path:
        return self.root / ".toolbay"

    @property
    def packages(self) -> Path:
        return self.work / "packages"

    def depends_on(self, distribution: str) -> bool:
        """Whether the project itself lists it."""
        names = (re.split(r"[^\w.-]", line.strip())[0] for line in self.dependencies)
        return canonical_name(distribution) in map(canonical_name, names)

    @classmethod
    def read(cls, root: Path) -> Self:
        file = root / "pyproject.toml"
        try:
            document = tomllib.loads(file.read_text(encoding="utf-8-sig"))
        except ValueError as error:
            raise BuildError(f"{file}: {error}") from None
        project, settings = document.get("project", {}), document.get("tool", {}).get("toolbay", {})
        if unknown := settings.keys() - {"ignore-native"}:
            raise BuildError(f"[tool.toolbay] has no key `{min(unknown)}`, only `ignore-native`")
        if not (root / f"{ENTRY}.py").is_file():
            raise BuildError(
                f"{root} has no {ENTRY}.py, which is where `plugin = Plugin()` belongs"
            )
        name, version = project.get("name"), project.get("version", "0.0.0")
        if not isinstance(name, str) or not isinstance(version, str):
            raise BuildError(f"{file}: `name` and `version` under [project] must be strings")
        dependencies = _strings(project, "dependencies")
        read = cls(root, name, version, dependencies, _strings(settings, "ignore-native"))
        if read.depends_on("fastmcp"):
            raise BuildError(
                f"{file}: replace fastmcp with pydantic in `dependencies`, and import from "
                "toolbay.fastmcp. Toolbay itself is the server."
            )
        return read


def canonical_name(distribution: str) -> str:
    return re.sub(r"[-_.]+", "-", distribution).lower()


def _strings(table: dict[str, Any], key: str) -> list[str]:
    value = table.get(key, [])
    if not isinstance(value, list) or not all(isinstance(item, str) for item in value):
        raise BuildError(f"pyproject.toml: `{key}` must be a list of strings")
    return value
