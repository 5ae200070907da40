"""Refuses dependencies whose native code would be missed inside WebAssembly."""

import re
from importlib import metadata
from pathlib import Path, PurePosixPath

from .project import BuildError

_NATIVE = re.compile(r"\.(so(\.\d+)*|pyd|dll|dylib)$")


def check(packages: Path, ignored: list[str]) -> None:
    found = {}
    for distribution in metadata.distributions(path=[str(packages)]):
        files = {PurePosixPath(file) for file in distribution.files or ()}
        needed = sorted(file for file in files if _is_needed_native_code(file, files))
        if needed and _canonical(distribution.name) not in map(_canonical, ignored):
            found[distribution.name] = needed[0]
    if found:
        listed = "".join(f"  {name} ({file})\n" for name, file in sorted(found.items()))
        names = ", ".join(f'"{name}"' for name in sorted([*ignored, *found]))
        raise BuildError(
            f"these dependencies have native code, which cannot run in a plugin:\n{listed}"
            "Use a pure-Python package instead. Or, for one that works without its native part "
            "(as PyYAML and MarkupSafe do), add to pyproject.toml:\n\n"
            f"  [tool.toolbay]\n  ignore-native = [{names}]"
        )


def _is_needed_native_code(file: PurePosixPath, files: set[PurePosixPath]) -> bool:
    """mypyc and Cython can compile a module whose source ships beside it, and then serves."""
    module = file.name.partition(".")[0]
    has_source = file.with_name(f"{module}.py") in files or module.endswith("__mypyc")
    return bool(_NATIVE.search(file.name)) and not has_source


def _canonical(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()
