"""Modules that are imported from memory, since a running component has no files of its own.

They keep the paths that they had during the build. So `__file__` and `__path__` are true while the
plugin is first imported, and the submodules of a package that was loaded from disk are found later.
"""

import io
import sys
import zlib
from collections.abc import Iterator, Sequence
from importlib.machinery import ExtensionFileLoader, ModuleSpec, SourceFileLoader
from types import CodeType, ModuleType
from typing import Any


class Bundle:
    """Compressed files by their paths, and a finder for `sys.meta_path`."""

    def __init__(self) -> None:
        self.files: dict[str, bytes] = {}
        self.folders: set[str] = set()
        # The path under which each native module was linked into the component, by its name.
        self.extensions: dict[str, str] = {}

    def add(self, path: str, source: str | None = None) -> None:
        """Takes in the file at this absolute path, or puts the file `source` at that path."""
        with open(source or path, "rb") as file:
            self.files[path] = zlib.compress(file.read())
        while path := path.rpartition("/")[0]:
            self.folders.add(path)

    def read(self, path: str) -> bytes:
        if path not in self.files:
            raise FileNotFoundError(f"{path} is not part of the plugin")
        return zlib.decompress(self.files[path])

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if library := self.extensions.get(name):
            return ModuleSpec(name, ExtensionFileLoader(name, library), origin=library)
        stems = [f"{folder}/{name.rpartition('.')[2]}" for folder in path or sys.path]
        if name in sys.stdlib_module_names:
            # As on disk, the standard library comes first, even where it is not in the bundle.
            stems = stems[:1]
        for stem in stems:
            for file, search in ((f"{stem}/__init__.py", [stem]), (f"{stem}.py", None)):
                if file in self.files:
                    spec = ModuleSpec(name, _Loader(name, file, self), origin=file)
                    spec.submodule_search_locations = search
                    spec.has_location = True
                    return spec
        if portions := [stem for stem in stems if stem in self.folders]:
            namespace = ModuleSpec(name, None)
            namespace.submodule_search_locations = portions
            return namespace
        return None

    def find_distributions(self, context: Any) -> Iterator[Any]:
        """Serves `importlib.metadata`, from which many packages read their own version."""
        from importlib.metadata import PathDistribution

        wanted = (context.name or "").lower().replace("-", "_").replace(".", "_")
        for folder in sorted(self.folders):
            name = folder.rpartition("/")[2].partition("-")[0].lower().replace(".", "_")
            if folder.endswith(".dist-info") and wanted in ("", name):
                path: Any = _Path(self, folder)
                yield PathDistribution(path)


class _Loader(SourceFileLoader):
    def __init__(self, name: str, path: str, bundle: Bundle) -> None:
        super().__init__(name, path)
        self._bundle = bundle

    def get_data(self, path: str) -> bytes:
        return self._bundle.read(path)

    def get_code(self, fullname: str) -> CodeType:
        # Tracebacks name the file as its author knows it, without the build's mount point.
        root = next((root for root in sys.path if self.path.startswith(f"{root}/")), "")
        shown = self.path.removeprefix(f"{root}/")
        return compile(self.get_data(self.path), shown, "exec", dont_inherit=True)

    def get_resource_reader(self, name: str | None = None) -> Any:
        return self

    def files(self) -> "_Path":
        return _Path(self._bundle, self.path).parent


class _Path:
    """A file or folder of the bundle, as `importlib.resources` wants it."""

    def __init__(self, bundle: Bundle, path: str) -> None:
        self._bundle, self._path = bundle, path
        self.name = path.rpartition("/")[2]

    def __str__(self) -> str:
        return self._path

    def __truediv__(self, child: object) -> "_Path":
        return self.joinpath(child)

    def joinpath(self, *children: object) -> "_Path":
        return _Path(self._bundle, "/".join(filter(None, [self._path, *map(str, children)])))

    @property
    def parent(self) -> "_Path":
        return _Path(self._bundle, self._path.rpartition("/")[0])

    def is_file(self) -> bool:
        return self._path in self._bundle.files

    def is_dir(self) -> bool:
        return self._path in self._bundle.folders

    def iterdir(self) -> Iterator["_Path"]:
        for path in sorted([*self._bundle.files, *self._bundle.folders]):
            if path.rpartition("/")[0] == self._path:
                yield _Path(self._bundle, path)

    def read_bytes(self) -> bytes:
        return self._bundle.read(self._path)

    def read_text(self, encoding: str | None = None, errors: str | None = None) -> str:
        return str(self.open("r", encoding=encoding, errors=errors).read())

    def open(self, mode: str = "r", *arguments: Any, **options: Any) -> Any:
        raw = io.BytesIO(self.read_bytes())
        return raw if "b" in mode else io.TextIOWrapper(raw, *arguments, **options)
