"""Refuses dependencies whose native code would be missed inside WebAssembly."""

import re
from importlib import metadata
from pathlib import PurePosixPath

from . import pydantic_core, trial
from .project import BuildError, Project, canonical_name

_NATIVE = re.compile(r"\.(so(\.\d+)*|pyd|dll|dylib)$")

_ALTERNATIVES = {
    "aiohttp": "httpx",
    "asyncpg": "pg8000",
    "lxml": "xml.etree or html.parser",
    "mysqlclient": "PyMySQL",
    "orjson": "json",
    "psycopg-binary": "pg8000",
    "psycopg2": "pg8000",
    "psycopg2-binary": "pg8000",
    "regex": "re",
    "ujson": "json",
}


def check(project: Project) -> str | None:
    """Returns the version of pydantic-core, if the plugin needs that to be built."""
    ignored = {canonical_name(name) for name in project.ignore_native}
    refused, version = {}, None
    for distribution in metadata.distributions(path=[str(project.packages)]):
        name = canonical_name(distribution.name)
        files = {PurePosixPath(file) for file in distribution.files or ()}
        needed = sorted(file for file in files if _is_needed_native_code(file, files))
        if not needed or name in ignored:
            continue
        if name == pydantic_core.DISTRIBUTION:
            version = distribution.version
        else:
            refused[distribution.name] = needed
    if refused:
        raise BuildError(_refusal(project, dict(sorted(refused.items()))))
    return version


def _is_needed_native_code(file: PurePosixPath, files: set[PurePosixPath]) -> bool:
    """mypyc and Cython can compile a module whose source ships beside it, and then serves."""
    module = file.name.partition(".")[0]
    has_source = file.with_name(f"{module}.py") in files or module.endswith("__mypyc")
    return bool(_NATIVE.search(file.name)) and not has_source


def _refusal(project: Project, refused: dict[str, list[PurePosixPath]]) -> str:
    lines = ["these dependencies have native code, which cannot run in a plugin:"]
    ignorable = []
    for name, files in refused.items():
        if _has_fallback(project, files):
            advice = "it can be imported without that code, so ignore it"
            ignorable.append(name)
        elif not project.depends_on(name):
            advice = (
                "another dependency brings it in. Replace that one, unless the plugin never "
                "comes to import this, in which case add it to `ignore-native` under [tool.toolbay]"
            )
        else:
            other = _ALTERNATIVES.get(canonical_name(name), "a pure-Python package")
            advice = f"it needs that code, so use {other} instead"
        lines.append(f"  {name} ({files[0]}): {advice}.")
    if ignorable:
        names = ", ".join(f'"{name}"' for name in sorted([*project.ignore_native, *ignorable]))
        lines.append(f"Add to pyproject.toml:\n\n  [tool.toolbay]\n  ignore-native = [{names}]")
    return "\n".join(lines)


def _has_fallback(project: Project, files: list[PurePosixPath]) -> bool:
    paths = [[*file.parent.parts, file.name.partition(".")[0]] for file in files]
    # A folder such as `numpy.libs` holds libraries that are not modules.
    modules = [".".join(path) for path in paths if all(part.isidentifier() for part in path)]
    return bool(trial.run(project, "fallback", *modules).get("has_fallback"))
