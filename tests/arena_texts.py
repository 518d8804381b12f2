"""Small arena files whose outcome is known."""

AGENT = "!Item {name: Agent, positions: [!Vector3 {x: 20, y: 0, z: 20}], rotations: [0]}"


def item(name, z=24, size=1, x=20):
    """By default, just ahead of the agent."""
    place, sizes = f"!Vector3 {{x: {x}, y: 0, z: {z}}}", f"!Vector3 {{x: {size}, y: {size}, z: {size}}}"
    return f"!Item {{name: {name}, positions: [{place}], sizes: [{sizes}], rotations: [0]}}"


def arena(*items, **settings):
    lines = [f"    {key}: {value}" for key, value in settings.items()]
    return "\n".join(["!Arena", *lines, "    items:", *(f"    - {entry}" for entry in (AGENT, *items))])


def write(path, *arenas, heading=""):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"!ArenaConfig\n{heading}arenas:\n" + "".join(f"  {i}: {text}\n" for i, text in enumerate(arenas)))
    return path
