"""Tells the failures that the real build would have too from those that may be this Python's own.

The plugin runs on another version and another platform, with other files. So a failure counts only
if it is of a kind that none of these can cause.
"""

import ast
import os
import re
import sys
import traceback
from pathlib import Path
from types import ModuleType

import toolbay
from toolbay._snapshot import loading

_SDK = Path(toolbay.__file__).parent

# What the component has, and Python 3.11 does not.
_ONLY_IN_COMPONENT = frozenset(
    """
    annotationlib compression componentize_py_async_support componentize_py_runtime
    componentize_py_types poll_loop wit_world PythonFinalizationError
    """.split()  # noqa: SIM905
)

# componentize-py sets these for the interpreter that it runs.
_COMPILERS_VARIABLES = ("PYTHONHOME", "PYTHONPATH", "PYTHONUNBUFFERED")


def is_certain(error: BaseException, root: Path) -> bool:
    if loading.is_unset_variable(error):
        return _is_unset_in_build(error, root)
    while earlier := error.__cause__ or error.__context__:
        error = earlier
    if loading.is_unset_variable(error):
        # The project caught that, and failed in some other way.
        return False
    if isinstance(error, SyntaxError):
        # What parses and yet does not compile, such as a stray `await`, is wrong in every version.
        file = Path(error.filename or "")
        return is_of_project(file, root) and _parses(file)
    frames = traceback.extract_tb(error.__traceback__)
    last = [frame for frame in frames if not frame.filename.startswith("<frozen")][-1]
    file = Path(last.filename)
    if file.is_relative_to(_SDK):
        # The SDK reads files for the plugin, and the component has others.
        return not isinstance(error, OSError)
    if not is_of_project(file, root):
        # This is Pydantic's code for a type that it cannot validate.
        return getattr(error, "code", None) == "schema-for-unknown-type"
    match error:
        case ImportError(name=str(name)) if _is_of_sdk(name):
            return True
        case ModuleNotFoundError(name=str(name)):
            is_known = name in sys.stdlib_module_names or name in _ONLY_IN_COMPONENT
            return not is_known and "." not in name and not name.startswith("_")
        case NameError(name=str(name)):
            return name not in _ONLY_IN_COMPONENT and not _is_deferred(name, file, last.lineno)
        case AttributeError(obj=ModuleType(__name__=name)):
            return _is_of_sdk(name)
        case AttributeError(obj=owner):
            return _is_of_sdk(type(owner).__module__)
        case TypeError():
            return _is_wrong_call_of_sdk(str(error))
    return False


def _is_unset_in_build(error: BaseException, root: Path) -> bool:
    frames = traceback.extract_tb(error.__traceback__)
    # The last two are `os.environ`'s own, and that of the function which watches it.
    reader = Path(frames[-3].filename)
    if not is_of_project(reader, root):
        return False
    if os.fsdecode(error.args[0]) in _COMPILERS_VARIABLES:
        return False
    # `os.environ` raises its `KeyError` while it handles one of its own.
    handled = error.__context__ and error.__context__.__context__
    return handled is None or is_certain(handled, root)


def is_of_project(file: Path, root: Path) -> bool:
    return file.is_relative_to(root) and not file.is_relative_to(root / ".toolbay")


def _parses(file: Path) -> bool:
    try:
        ast.parse(file.read_bytes())
    except SyntaxError:
        return False
    return True


def _is_of_sdk(module: str) -> bool:
    return module.partition(".")[0] == toolbay.__name__


def _is_wrong_call_of_sdk(message: str) -> bool:
    """Python words a call with the wrong arguments as `Class.method() ...`."""
    named = re.match(r"(\w+)\.\w+\(\) ", message)
    modules = [module for name, module in sys.modules.items() if _is_of_sdk(name)]
    classes = [getattr(module, named[1], None) for module in modules] if named else []
    return any(isinstance(found, type) and _is_of_sdk(found.__module__) for found in classes)


def _is_deferred(name: str, file: Path, line: int | None) -> bool:
    """Whether the name is in an annotation, which Python 3.14 evaluates only when asked to."""
    nodes = list(ast.walk(ast.parse(file.read_bytes())))
    # The SDK asks for those of a tool's parameters at once.
    asked = {argument for node in nodes for argument in _parameters_of_tool(node)}
    for node in nodes:
        annotation = getattr(node, "annotation", None) or getattr(node, "returns", None)
        if annotation and node not in asked:
            for part in ast.walk(annotation):
                if isinstance(part, ast.Name) and (part.id, part.lineno) == (name, line):
                    return True
    return False


def _parameters_of_tool(node: ast.AST) -> list[ast.arg]:
    if not isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef)):
        return []
    is_tool = any(re.match(r"\w+\.tool\b", ast.unparse(d)) for d in node.decorator_list[-1:])
    return [*node.args.args, *node.args.kwonlyargs] if is_tool else []
