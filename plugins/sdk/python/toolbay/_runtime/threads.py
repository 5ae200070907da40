"""Runs at once what a library would hand to a worker thread, since a component has only one."""

import importlib
from collections.abc import Callable
from typing import Any


def adapt_executor(module: Any) -> None:
    from concurrent.futures import Future

    def submit(self: Any, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
        if self._shutdown:
            raise RuntimeError("cannot schedule new futures after shutdown")
        future: Future[Any] = Future()
        try:
            future.set_result(function(*args, **kwargs))
        except BaseException as error:
            future.set_exception(error)
        return future

    module.ThreadPoolExecutor.submit = submit


def adapt_anyio(module: Any) -> None:
    import asyncio

    async def run_sync(function: Callable[..., Any], args: Any, *_: Any, **__: Any) -> Any:
        return await asyncio.to_thread(function, *args)

    # anyio would import this in the first call of each instance. Before version 4 it has no class.
    backend = importlib.import_module(f"{module.__name__}._backends._asyncio")
    if hasattr(backend, "AsyncIOBackend"):
        backend.AsyncIOBackend.run_sync_in_worker_thread = staticmethod(run_sync)
