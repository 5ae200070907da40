from toolbay import Plugin

plugin = Plugin()


@plugin.tool(read_only=True, open_world=False)
def greet(name: str) -> str:
    """Greets someone by name.

    Args:
        name: Who to greet.
    """
    return f"Hello, {name}!"
