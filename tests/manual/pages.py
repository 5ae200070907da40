"""Finds the examples in a page of the manual, and compares their output with the page's.

A `console` block holds commands, each after `$ ` and followed by what it prints. In that output
`...` stands for any text within a line, and a line of only `...` for any number of lines. A command
that ends with `# exits with N` must do so, and any other must succeed. A block of any language with
`file=PATH` after its name is written to that file, and one with `append=PATH` is added to it.

A command that ends with `&` runs on in the background. The next command starts once it has printed
what the page shows, and what it prints after that is not compared.
"""

import re
from dataclasses import dataclass, field

BLOCK = re.compile(r"^(`{3,})([^\n`]*)\n(.*?)^\1$", re.MULTILINE | re.DOTALL)
STATUS = re.compile(r"# exits with (\d+)$")
INDENTED_EXAMPLE = re.compile(r"^ +```+(console|\w+ (file|append)=)", re.MULTILINE)
WILDCARD = "..."


@dataclass
class Command:
    line: int
    text: str
    shown: list[str] = field(default_factory=list)

    @property
    def status(self) -> int:
        found = STATUS.search(self.text)
        return int(found[1]) if found else 0

    @property
    def is_in_background(self) -> bool:
        return self.text.endswith("&")

    def accepts(self, printed: str) -> bool:
        pattern = ""
        for line in trimmed(self.shown):
            if line == WILDCARD:
                pattern += r"(?:.*\n)*?"
            else:
                pattern += ".*".join(re.escape(part) for part in line.split(WILDCARD)) + "\n"
        text = "".join(f"{line}\n" for line in trimmed(printed.split("\n")))
        match = re.match if self.is_in_background else re.fullmatch
        return match(pattern, text) is not None


@dataclass
class File:
    path: str
    text: str
    is_added: bool


def trimmed(lines: list[str]) -> list[str]:
    return "\n".join(line.rstrip() for line in lines).strip("\n").splitlines()


def commands_in(block: str, first_line: int) -> list[Command]:
    commands: list[Command] = []
    for number, line in enumerate(block.splitlines(), first_line):
        if commands and commands[-1].text.endswith("\\"):
            commands[-1].text += f"\n{line}"
        elif line.startswith("$ "):
            commands.append(Command(number, line.removeprefix("$ ")))
        elif commands:
            commands[-1].shown.append(line)
        else:
            raise ValueError(f"line {number}: a console block must begin with a command")
    return commands


def steps_in(page: str) -> list[Command | File]:
    if INDENTED_EXAMPLE.search(page):
        raise ValueError("an example is indented, and so would not be run")
    steps: list[Command | File] = []
    for block in BLOCK.finditer(page):
        language, _, option = block[2].partition(" ")
        action, _, path = option.partition("=")
        if action in ("file", "append"):
            steps.append(File(path, block[3], is_added=action == "append"))
        elif language == "console":
            steps += commands_in(block[3], page.count("\n", 0, block.start(3)) + 1)
    return steps
