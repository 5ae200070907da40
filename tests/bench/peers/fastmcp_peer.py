"""Usage: fastmcp_peer.py stdio DOCS

The benchmark's tools on FastMCP.
"""

import math
import re
import sys
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from fastmcp import FastMCP

if len(sys.argv) != 3 or sys.argv[1] != "stdio":
    sys.exit(__doc__)

DOCS = Path(sys.argv[2])
WORD = re.compile(r"[^\W_]+")
server = FastMCP("fastmcp-peer")


@dataclass
class Hit:
    id: str


@dataclass
class Hits:
    results: list[Hit]


# The tools are async to spare each call the hop to a thread. `echo` and `fill` have no output
# schema, with which FastMCP would send their text a second time as structured content.
@server.tool(output_schema=None)
async def echo(text: str) -> str:
    """Repeats the text."""
    return text


@server.tool(output_schema=None)
async def fill(bytes: int) -> str:
    """Returns that many bytes."""
    return "x" * bytes


@server.tool
async def search(query: str) -> Hits:
    """Returns the ten best documents by BM25, read anew on each call."""
    documents = {
        path.relative_to(DOCS).as_posix(): Counter(
            WORD.findall(path.read_text("utf-8", "replace").lower())
        )
        for path in DOCS.rglob("*.md")
    }
    lengths = {name: counts.total() for name, counts in documents.items()}
    usual = max(sum(lengths.values()) / max(len(documents), 1), 1)
    scores = Counter()
    for term in sorted(set(WORD.findall(query.lower()))):
        having = {name: counts[term] for name, counts in documents.items() if term in counts}
        rarity = math.log(1 + (len(documents) - len(having) + 0.5) / (len(having) + 0.5))
        for name, count in having.items():
            scores[name] += rarity * count / (count + 1.2 * (0.25 + 0.75 * lengths[name] / usual))
    ranked = sorted(scores, key=lambda name: (-scores[name], name))
    return Hits([Hit(name) for name in ranked[:10]])


# The banner would look for a newer release over the network.
server.run(show_banner=False, log_level="WARNING")
