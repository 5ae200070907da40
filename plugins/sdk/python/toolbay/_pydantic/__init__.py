"""Pydantic's types as arguments, results and forms. Only a plugin that has Pydantic loads this."""

from ._parameters import mixed_parameters, parameters
from ._values import Output, constrained, form_schema, loader, plain

__all__ = [
    "Output",
    "constrained",
    "form_schema",
    "loader",
    "mixed_parameters",
    "parameters",
    "plain",
]
