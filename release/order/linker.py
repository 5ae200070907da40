#!/usr/bin/env python3
"""Links Toolbay so that the functions that a host runs lie next to each other.

A host runs about a tenth of the program's code, and Linux maps 64 KiB around each piece that it
touches. So the order of the functions decides most of a small host's resident memory.

rustc runs this in place of `cc`. It links, notes which functions the program then runs for
`workload.py`, and links again with those first. No instruction changes, only its address.
"""

import os
import struct
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

import workload


class Function(NamedTuple):
    name: str
    address: int
    size: int


def functions_of(binary: Path) -> list[Function]:
    table = subprocess.check_output(["readelf", "--syms", "--wide", binary], text=True)
    functions = []
    for line in table.splitlines():
        match line.split():
            case [_, address, size, "FUNC", _, _, section, name] if section != "UND":
                functions.append(Function(name, int(address, 16), int(size, 0)))
    return functions


def functions_run_by(binary: Path, folder: Path) -> list[Function]:
    """Returns them in the order of their first calls."""
    functions = {function.address: function for function in functions_of(binary)}
    library = folder / "trace.so"
    starts = folder / "starts"
    reached = folder / "reached"
    source = Path(__file__).with_name("trace.c")
    subprocess.run(["cc", "-O2", "-shared", "-fPIC", source, "-o", library], check=True)
    starts.write_bytes(struct.pack(f"{len(functions)}Q", *functions))
    tracing = {
        "LD_PRELOAD": str(library),
        "TRACE_STARTS": str(starts),
        "TRACE_REACHED": str(reached),
    }
    workload.run(binary, folder / "home", tracing)
    addresses = dict.fromkeys(
        address for (address,) in struct.iter_unpack("Q", reached.read_bytes())
    )
    return [functions[address] for address in addresses]


def check_order(binary: Path, wanted: list[Function]) -> None:
    """A linker may ignore the order. Some functions of the C libraries stay apart in any case."""
    names = {function.name for function in wanted}
    addresses = sorted(found.address for found in functions_of(binary) if found.name in names)
    room = 2 * sum(function.size for function in wanted)
    if addresses[len(addresses) * 9 // 10] - addresses[0] > room:
        sys.exit("error: the linker has not put the functions in order; it must be LLD")


def link(arguments: list[str]) -> None:
    status = subprocess.run(["cc", *arguments]).returncode
    if status != 0:
        sys.exit(status)


def main(arguments: list[str]) -> None:
    binary = Path(os.path.abspath(arguments[arguments.index("-o") + 1]))
    link(arguments)
    with tempfile.TemporaryDirectory() as folder:
        wanted = functions_run_by(binary, Path(folder))
        order = Path(folder) / "order"
        order.write_text("".join(f"{function.name}\n" for function in wanted))
        link([*arguments, "-Xlinker", f"--symbol-ordering-file={order}"])
    check_order(binary, wanted)


if __name__ == "__main__":
    main(sys.argv[1:])
