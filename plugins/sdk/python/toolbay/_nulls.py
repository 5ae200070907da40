"""Leaves out the members of a result that are `None` where its output schema has no null."""

from collections.abc import Mapping
from typing import Any

_TYPES = {dict: "object", list: "array", type(None): "null"}


def follow(root: Any, reference: str) -> Any:
    """The schema that `#` or `#/a/pointer` names. Any other reference allows everything."""
    if reference != "#" and not reference.startswith("#/"):
        return {}
    for step in reference.split("/")[1:]:
        step = step.replace("~1", "/").replace("~0", "~")
        root = root[int(step)] if isinstance(root, list) else root[step]
    return root


def drop_unlisted(value: Any, schema: Any, root: Any) -> None:
    """Changes `value` in place. Where alternatives leave any doubt, a null stays."""
    if type(value) not in (dict, list) or not isinstance(schema, Mapping):
        return
    for part in _parts(schema, root):
        drop_unlisted(value, part, root)
    fitting = [arm for arm in _arms(schema) if _may_take(arm, value, root)]
    if len(fitting) == 1:
        drop_unlisted(value, fitting[0], root)

    if isinstance(value, list):
        positions = schema.get("prefixItems", ())
        for n, item in enumerate(value):
            drop_unlisted(item, positions[n] if n < len(positions) else schema.get("items"), root)
        return
    others = True if "patternProperties" in schema else schema.get("additionalProperties", True)
    for name, item in list(value.items()):
        member = schema.get("properties", {}).get(name, others)
        if item is None and not _may_take(member, None, root):
            del value[name]
        else:
            drop_unlisted(item, member, root)


def _parts(schema: Mapping[str, Any], root: Any) -> list[Any]:
    """The further schemas that a value must fit."""
    referred = [follow(root, schema["$ref"])] if "$ref" in schema else []
    return [*referred, *schema.get("allOf", ())]


def _arms(schema: Mapping[str, Any]) -> list[Any]:
    return [*schema.get("anyOf", ()), *schema.get("oneOf", ())]


def _may_take(schema: Any, value: Any, root: Any) -> bool:
    """Whether the schema allows values of this one's type."""
    if not isinstance(schema, Mapping):
        return bool(schema)
    name = _TYPES[type(value)]
    types = schema.get("type", name)
    arms = _arms(schema)
    return (
        name in ([types] if isinstance(types, str) else types)
        and value in schema.get("enum", [value])
        and all(_may_take(part, value, root) for part in _parts(schema, root))
        and (not arms or any(_may_take(arm, value, root) for arm in arms))
    )
