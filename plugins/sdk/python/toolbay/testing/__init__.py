"""Runs a plugin in plain CPython, with a stand-in for the host."""

from ._client import Client, Unanswered
from ._stand_in import Request, StandIn

__all__ = ["Client", "Request", "StandIn", "Unanswered"]
