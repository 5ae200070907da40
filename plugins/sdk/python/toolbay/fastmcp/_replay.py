"""Makes a handler that runs again after each question look like one that waited for the answer."""

import hashlib
import sys
from collections import Counter
from typing import Any

from .. import _host, _json, _rounds
from .._errors import Error

_PROGRESS = "toolbay/fastmcp/progress"
_LOGS = "toolbay/fastmcp/logs"
_PENDING = "toolbay/fastmcp/pending"

# A pending question's message travels with the request, and a prompt for sampling may be long.
_LONGEST_KEPT = 500


class Replay:
    """What one round has asked and sent, beside what the rounds before it did."""

    def __init__(self) -> None:
        self._asked: Counter[str] = Counter()
        self._logged: Counter[str] = Counter()
        self._earlier = _rounds.carried()
        # Both hold a place in the code and a message, by the question's key.
        self._reached: dict[str, tuple[str, str]] = {}
        self._pending: dict[str, tuple[str, str]] = self._earlier.get(_PENDING, {})
        if self._pending:
            _rounds.done[_PENDING] = {}

    def key(self, question: Any, message: str) -> str:
        """A question's key. An answer is thus never taken for a question that reads otherwise.

        The method of `Context` that asks must call this itself, as its caller is the place.
        """
        digest = _digest(question)
        self._asked[digest] += 1
        key = f"{digest}-{self._asked[digest]}"
        asker = sys._getframe(2)
        self._reached[key] = f"{asker.f_code.co_qualname}:{asker.f_lineno}", message[:_LONGEST_KEPT]
        return key

    def pause(self, waiting: _rounds.Waiting) -> None:
        """Notes what this round asks, or raises if that stands in place of what was just answered.

        Only the last round's questions count. A handler may rightly skip an older one, having
        stored or acted on its answer.
        """
        asking = {q.key: self._reached[q.key] for q in waiting.questions if q.key in self._reached}
        if asking:
            _rounds.done[_PENDING] = asking
        if waiting.is_partial:
            return
        for key, (place, answered) in self._pending.items():
            if key in self._reached or _host.current.answer(key) is None:
                continue
            for new_key, (new_place, asked) in asking.items():
                if new_place == place and new_key not in self._pending:
                    raise Error(_changed(answered, asked))

    def is_new_progress(self, progress: float) -> bool:
        known = _rounds.done.get(_PROGRESS, self._earlier.get(_PROGRESS))
        if known is not None and progress <= known:
            return False
        _rounds.done[_PROGRESS] = progress
        return True

    def is_new_log(self, message: Any) -> bool:
        digest = _digest(message)
        self._logged[digest] += 1
        sent = _rounds.done.setdefault(_LOGS, self._earlier.get(_LOGS, {}))
        if self._logged[digest] <= sent.get(digest, 0):
            return False
        sent[digest] = self._logged[digest]
        return True


def _changed(answered: str, asked: str) -> str:
    now = f'"{asked}"' if asked != answered else "one that starts the same and differs in the rest"
    return (
        f'A question changed after it was answered: "{answered}" became {now}. '
        "The handler runs again from its top after each answer, and an answer counts only for the "
        "same message and form. Make what varies, such as a time, a random value or an argument's "
        "`default_factory`, inside `toolbay.once`, or leave it out of the question."
    )


def _digest(value: Any) -> str:
    return hashlib.blake2s(_json.dumps(value).encode(), digest_size=16).hexdigest()
