"""URI templates (RFC 6570), read as the host reads them."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from urllib.parse import quote, unquote

Values = dict[str, str | list[str]]

_EXPRESSION = re.compile(r"\{([+#./;?&]?)([^{}]*)\}")
_VARIABLE = re.compile(r"([\w%][\w.%]*)(?:(\*)|:(\d{1,4}))?", re.ASCII)


@dataclass
class Variable:
    name: str
    operator: str
    is_exploded: bool
    max_length: int | None


def variables(template: str) -> list[Variable]:
    """Every variable of the template. Raises if it is malformed."""
    literals = _EXPRESSION.sub("", template)
    if "{" in template and ("{" in literals or "}" in literals):
        raise ValueError(f"the braces of {template} do not pair up")
    found = _EXPRESSION.findall(template)
    return [variable for operator, names in found for variable in _parse(operator, names)]


def _parse(operator: str, names: str) -> list[Variable]:
    parsed = []
    for text in names.split(","):
        found = _VARIABLE.fullmatch(text)
        if not found:
            raise ValueError(f"{text!r} is not a variable: use letters, digits and `_`")
        max_length = int(found[3]) if found[3] else None
        parsed.append(Variable(found[1], operator, bool(found[2]), max_length))
    return parsed


def fit(template: str, takes_list: Callable[[str], bool]) -> str:
    """The template in a form whose variables can feed their parameters.

    In the RFC, `{path*}` is a list of single segments. Whoever writes it for a `str`, as FastMCP
    does, means the rest of the URI, and that is `{+path}`.
    """
    for variable in variables(template):
        name = variable.name
        if not variable.is_exploded or takes_list(name):
            continue
        if f"{{{name}*}}" not in template:
            raise TypeError(
                f"in {template}, `{name}*` gives a list, and the parameter `{name}` takes none. "
                f"Make it a list or drop the `*`. For text with slashes, write {{+{name}}}."
            )
        template = template.replace(f"{{{name}*}}", f"{{+{name}}}")
    return template


def match(template: str, uri: str) -> Values | None:
    """The decoded variables, if the URI is one of the template's."""
    pattern, groups = _compile(template)
    found = re.fullmatch(pattern, uri, re.DOTALL)
    if not found:
        return None
    values: Values = {}
    for group, text in zip(groups, found.groups(), strict=True):
        for variable in group if text is not None else ():
            try:
                texts = [unquote(part, errors="strict") for part in _texts(variable, text)]
            except UnicodeDecodeError:
                return None
            if not texts:
                continue
            if variable.max_length is None:
                values[variable.name] = texts if variable.is_exploded else texts[0]
            elif len(texts[0]) > variable.max_length:
                return None
            else:
                values.setdefault(variable.name, texts[0])
    return values


def _separator(operator: str) -> str:
    return {"?": "&", "&": "&", ";": ";", ".": ".", "/": "/"}.get(operator, ",")


def _texts(variable: Variable, text: str) -> list[str]:
    """The variable's values in what its group captured."""
    parts = text.split(_separator(variable.operator))
    if variable.operator in ("?", "&", ";"):
        pairs = (part.partition("=") for part in parts)
        return [value for name, _, value in pairs if name == variable.name]
    return parts if variable.is_exploded else [text]


def _compile(template: str) -> tuple[str, list[list[Variable]]]:
    """A regular expression, and the variables that each of its groups holds."""
    pieces = _EXPRESSION.split(template)
    pattern = ""
    groups: list[list[Variable]] = []
    previous = ""
    for literal, operator, names in zip(pieces[::3], pieces[1::3], pieces[2::3], strict=False):
        pattern += _literal(literal)
        parsed = _parse(operator, names)
        if operator == "&" and previous in ("?", "&") and not literal:
            groups[-1] += parsed
        elif operator in ("?", "&", ";"):
            pattern += "(?:;([^/?#]*?))?" if operator == ";" else f"(?:[{operator}]([^#]*?))?"
            groups.append(parsed)
        else:
            pattern += "".join(_value(variable, n == 0) for n, variable in enumerate(parsed))
            groups += [[variable] for variable in parsed]
        previous = operator
    return pattern + _literal(pieces[-1]), groups


def _literal(text: str) -> str:
    """A character that URIs cannot hold matches as it is, and percent-encoded."""
    return "".join(
        re.escape(c) if "!" <= c <= "~" else f"(?:{re.escape(c)}|(?i:{quote(c)}))" for c in text
    )


def _value(variable: Variable, is_first: bool) -> str:
    characters = "[^/?#]"
    if variable.operator in ("+", "#"):
        characters = "."
    elif variable.operator == "/" and variable.is_exploded:
        characters = "[^?#]"
    lead = variable.operator.strip("+") if is_first else _separator(variable.operator)
    return f"(?:[{lead}]({characters}+?))?" if lead else f"({characters}+?)"
