"""Running a build that is async."""

from functools import cache
from typing import Any


def awaited(result: Any) -> Any:
    """What an async function or generator comes to. Any other result stays as it is."""

    async def collected() -> list[Any]:
        return [item async for item in result]

    if hasattr(type(result), "__await__"):
        return _loop().run_until_complete(result)
    return _loop().run_until_complete(collected()) if hasattr(type(result), "__aiter__") else result


@cache
def _loop() -> Any:
    """One for all calls, since a build may keep locks or clients that belong to it."""
    import asyncio

    asyncio.set_event_loop(loop := asyncio.new_event_loop())
    return loop
