"""A scripted solver. It reads the env's state and rules, so it proves a problem solvable and is no agent."""

import itertools
from collections.abc import Iterator

import networkx as nx
from minigrid.core.actions import Actions
from minigrid.core.constants import DIR_TO_VEC

from aigenc_envs.tool_making.env import ToolMaking
from aigenc_envs.tool_making.objects import Obstacle, Part


def solve(env: ToolMaking) -> Iterator[int]:
    """The actions that solve an episode from its start. Step the env with each before asking for the next."""
    parts = [thing for thing in env.grid.grid if isinstance(thing, Part)]
    (obstacle,) = (thing for thing in env.grid.grid if isinstance(thing, Obstacle))
    tool = env.rules.needed(obstacle.pattern, obstacle.color)
    held, faced = next((a, b) for a, b in itertools.permutations(parts, 2) if env.rules.product(a.look, b.look) == tool)
    for thing, action in ((held, Actions.pickup), (faced, Actions.toggle), (obstacle, Actions.toggle)):
        yield from _route_to_face(env, thing.cur_pos)
        yield action
    yield from (Actions.forward, Actions.forward)


def _route_to_face(env: ToolMaking, place: tuple[int, int] | None) -> list[int]:
    poses = nx.DiGraph()
    for x, y, heading in itertools.product(range(env.width), range(env.height), range(4)):
        if env.grid.get(x, y) is None:
            ahead = tuple((DIR_TO_VEC[heading] + (x, y)).tolist())
            poses.add_edge((x, y, heading), (x, y, (heading - 1) % 4), action=Actions.left)
            poses.add_edge((x, y, heading), (x, y, (heading + 1) % 4), action=Actions.right)
            poses.add_edge((x, y, heading), "facing" if ahead == place else (*ahead, heading), action=Actions.forward)
    path = nx.shortest_path(poses, (*env.agent_pos, env.agent_dir), "facing")[:-1]
    return [poses.edges[edge]["action"] for edge in itertools.pairwise(path)]
