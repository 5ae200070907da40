"""Builds Pydantic's Rust extension for WebAssembly, for which no wheel is published."""

import os
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

from . import packages, progress, wasm
from .project import BuildError
from .toolchains import Toolchains

DISTRIBUTION = "pydantic-core"
MODULE = "pydantic_core._pydantic_core"

_TARGET = "wasm32-wasip2"
_LIBRARY = "library.wasm"

# A change to how the library is built needs a new number, so that the old builds go unused.
_RECIPE = 1

# This describes the interpreter inside componentize-py, which PyO3 cannot run to ask it.
_PYO3_CONFIG = """\
implementation=CPython
version=3.14
shared=true
abi3=false
pointer_width=32
build_flags=
suppress_build_script_link_lines=true
"""

_CARGO_SETTINGS = {
    # The C library comes from componentize-py, when it links the interpreter.
    "CARGO_ENCODED_RUSTFLAGS": "-Crelocation-model=pic\x1f-Clink-self-contained=no",
    # Pydantic's own profile takes longer to build, and gives the host more code to compile.
    "CARGO_PROFILE_RELEASE_LTO": "off",
    "CARGO_PROFILE_RELEASE_OPT_LEVEL": "s",
    "CARGO_PROFILE_RELEASE_CODEGEN_UNITS": "4",
}


def library(version: str, toolchains: Toolchains) -> Path:
    """The shared library of this version, which is built if no project has needed it yet."""

    def build(folder: Path, scratch: Path) -> None:
        linker = _find_linker(scratch)
        step = f"Building {DISTRIBUTION} {version} for WebAssembly, once for all projects"
        with progress.step(f"{step} (a few minutes)"):
            archive = _compile(_download(version, scratch), scratch)
            _link(linker, archive, folder / _LIBRARY)

    name = f"{DISTRIBUTION}-{version}-cp314-{_TARGET}-{_RECIPE}"
    return toolchains.entry(name, build) / _LIBRARY


def _find_linker(scratch: Path) -> Path:
    """Checks that Rust has all that the build needs, and returns the linker that comes with it."""
    need = f"Pydantic needs {DISTRIBUTION}, which is built for WebAssembly once, with Rust"
    if not (shutil.which("cargo") and shutil.which("rustc")):
        raise BuildError(
            f"{need}, and Rust is not installed. Get it from https://rustup.rs, "
            f"then run `rustup target add {_TARGET}`."
        )

    def libraries(*options: str) -> Path:
        # rustup chooses a toolchain by the working folder, so this runs where cargo will.
        command = ["rustc", "--print", "target-libdir", *options]
        answer = subprocess.run(command, cwd=scratch, capture_output=True, text=True)
        if answer.returncode:
            raise BuildError(f"{need}, but rustc failed. Try `rustup update`.\n{answer.stderr}")
        return Path(answer.stdout.strip())

    if not any(libraries("--target", _TARGET).glob("libstd-*")):
        raise BuildError(f"{need}, and Rust lacks the target. Run `rustup target add {_TARGET}`.")
    linker = shutil.which("rust-lld", path=libraries().parent / "bin")
    if linker is None:
        raise BuildError(f"{need}, and this Rust has no rust-lld. Use one from https://rustup.rs.")
    return Path(linker)


def _download(version: str, scratch: Path) -> Path:
    """Fetches the source through pip, which knows the author's index and its credentials."""
    requirement = f"{DISTRIBUTION}=={version}"
    options = ["--quiet", "--no-deps", f"--no-binary={DISTRIBUTION}", "--dest", str(scratch)]
    if not packages.pip("download", *options, requirement):
        raise BuildError(f"pip could not download the source of {requirement}; its reason is above")
    [download] = scratch.glob("*.tar.gz")
    with tarfile.open(download) as archive:
        # Python has this filter from 3.11.4 on.
        archive.extraction_filter = getattr(tarfile, "data_filter", None)
        archive.extractall(scratch / "source")
    [source] = (scratch / "source").iterdir()
    # Cargo would otherwise take it for a member of any workspace that holds the cache.
    manifest = source / "Cargo.toml"
    if b"[workspace]" not in manifest.read_bytes():
        manifest.write_bytes(manifest.read_bytes() + b"\n[workspace]\n")
    return source


def _compile(source: Path, scratch: Path) -> Path:
    config = scratch / "pyo3.cfg"
    config.write_text(_PYO3_CONFIG, encoding="utf-8")
    environment = {**os.environ, **_CARGO_SETTINGS, "PYO3_CONFIG_FILE": str(config)}
    command = ["cargo", "rustc", "--locked", "--release", "--lib", "--crate-type=staticlib"]
    command += ["--features=pyo3/extension-module", f"--target={_TARGET}"]
    command += [f"--target-dir={scratch / 'target'}"]
    if subprocess.run(command, cwd=source, env=environment, stdout=sys.stderr).returncode:
        raise BuildError(
            f"cargo could not build {DISTRIBUTION}; its reason is above. A newer Rust may help "
            "(`rustup update`). Pydantic must be 2.12 or newer, as plugins run on Python 3.14."
        )
    return scratch / "target" / _TARGET / "release" / "lib_pydantic_core.a"


def _link(linker: Path, archive: Path, output: Path) -> None:
    command = [str(linker), "-flavor", "wasm", "--shared", "--experimental-pic", "--strip-all"]
    command += ["--unresolved-symbols=import-dynamic", "--export=PyInit__pydantic_core"]
    # Each symbol left open to other libraries is code that is kept, and work for each instance.
    command += ["--no-export-dynamic", "-Bsymbolic"]
    if subprocess.run([*command, str(archive), "-o", str(output)], stdout=sys.stderr).returncode:
        raise BuildError(f"rust-lld could not link {DISTRIBUTION}; its reason is above")
    # Rust declares all of wasi:http without using it, which clashes with the SDK's part of it.
    output.write_bytes(wasm.without_custom_sections(output.read_bytes(), b"wasi:http"))
