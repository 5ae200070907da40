"""The two slips in arguments that the host mends.

They are `null` for a field that is meant to be left out, and a value written as a string of JSON.
"""

import contextlib
import json
from collections.abc import Mapping
from typing import Any

from .. import _json
from .._nulls import follow
from ._validation import has_type

_MOST_BRANCHES = 64


def mended(value: Any, schemas: list[Any], root: Any) -> Any:
    """A copy of the value, mended for these schemas."""
    branches = _branches(schemas, root)
    if isinstance(value, str) and _rules_out(branches, ""):
        with contextlib.suppress(ValueError):
            # Writing it again refuses `NaN`, which Python's parser takes and the host's does not.
            value = _json.loads(_json.dumps(json.loads(value)))
    if isinstance(value, list):
        items = [branch["items"] for branch in branches if "items" in branch]
        return [mended(item, items, root) for item in value]
    if not isinstance(value, dict):
        return value
    members = {}
    for name, member in value.items():
        wanted = [b["properties"][name] for b in branches if name in b.get("properties", ())]
        is_required = any(name in branch.get("required", ()) for branch in branches)
        if member is not None or is_required or not _rules_out(_branches(wanted, root), None):
            members[name] = mended(member, wanted, root)
    return members


def _branches(schemas: list[Any], root: Any) -> list[Mapping[str, Any]]:
    """The schemas, and all that they refer to or combine."""
    waiting = list(schemas)
    found: list[Mapping[str, Any]] = []
    while waiting and len(found) < _MOST_BRANCHES:
        schema = waiting.pop(0)
        if isinstance(schema, Mapping):
            found.append(schema)
            waiting += [follow(root, schema["$ref"])] if "$ref" in schema else []
            waiting += [arm for word in ("allOf", "anyOf", "oneOf") for arm in schema.get(word, ())]
    return found


def _rules_out(branches: list[Mapping[str, Any]], example: str | None) -> bool:
    """Whether the schemas say which types they take, and none takes that of the example."""
    takes = []
    for branch in branches:
        if "enum" in branch or "const" in branch:
            choices = branch.get("enum", [branch.get("const")])
            takes.append(any(type(choice) is type(example) for choice in choices))
        elif "type" in branch:
            takes.append(has_type(example, branch["type"]))
    return bool(takes) and not any(takes)
