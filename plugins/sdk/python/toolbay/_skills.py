"""The files of a skill."""

import os
from collections.abc import Iterator, Mapping


def gather(source: os.PathLike[str] | Mapping[str, str | bytes]) -> dict[str, str | bytes]:
    files = dict(source) if isinstance(source, Mapping) else dict(_walk(os.fspath(source), ""))
    if "SKILL.md" not in files:
        raise ValueError(f"a skill needs a SKILL.md, and this one has only {sorted(files)}")
    return files


def _walk(folder: str, prefix: str) -> Iterator[tuple[str, str | bytes]]:
    for name in sorted(os.listdir(folder)):
        path = os.path.join(folder, name)
        if name.startswith(".") or name == "__pycache__":
            continue
        if os.path.isdir(path):
            yield from _walk(path, f"{prefix}{name}/")
            continue
        with open(path, "rb") as file:
            data = file.read()
        try:
            yield prefix + name, data.decode()
        except UnicodeDecodeError:
            yield prefix + name, data
