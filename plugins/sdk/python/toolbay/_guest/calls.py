"""The host's `toolbay:calls`, which a component imports only if its source calls tools."""

from componentize_py_types import Err

from .._errors import Error
from .._runtime.waiting import Steps
from .checked import text

try:
    from wit_world.imports import calls

    _IS_IMPORTED = True
except ImportError:
    _IS_IMPORTED = False


def _check_imported() -> None:
    if not _IS_IMPORTED:
        raise RuntimeError(
            "The build did not see that this plugin calls tools. "
            "Write `from toolbay import calls` in main.py, and build it again."
        )


class Pending:
    def __init__(self, tool: str, arguments: str) -> None:
        _check_imported()
        self._pending = calls.start(text(tool), text(arguments))

    async def wait(self) -> None:
        # Importing asyncio has loaded this, and no other plugin should pay for it.
        from .._runtime import event_loop

        await event_loop.perform(self._until_ready())

    def _until_ready(self) -> Steps[None]:
        yield self._pending.subscribe, None

    def finish(self) -> str:
        try:
            return self._pending.finish()
        except Err as error:
            raise Error(error.value) from None

    def close(self) -> None:
        self._pending.__exit__(None, None, None)


def find(words: str, limit: int) -> list[str]:
    _check_imported()
    return calls.find(text(words), limit)
