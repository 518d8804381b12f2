"""Scripted solvers that read the simulator's state. They only set the return bars: no agent uses them."""

import heapq
from collections.abc import Callable
from typing import NamedTuple

import gymnasium as gym
from minigrid import envs
from minigrid.core.actions import Actions
from minigrid.core.constants import DIR_TO_VEC
from minigrid.envs.babyai.core.roomgrid_level import RoomGridLevel
from minigrid.utils.baby_ai_bot import BabyAIBot

_AHEAD = [tuple(vector.tolist()) for vector in DIR_TO_VEC]
_WALKS = (
    envs.EmptyEnv, envs.DistShiftEnv, envs.LavaGapEnv, envs.CrossingEnv, envs.FourRoomsEnv, envs.MultiRoomEnv,
    envs.MazeEnv,
)  # fmt: skip


class Errand(NamedTuple):
    ready: Callable
    """Of (the agent's cell, the cell ahead)."""
    action: Actions | None = None
    takes: tuple | None = None


def _reach(place):
    return Errand(lambda here, ahead: here == tuple(place))


def _toggle(place):
    return Errand(lambda here, ahead: ahead == place, Actions.toggle)


def _take(place):
    return Errand(lambda here, ahead: ahead == place, Actions.pickup, place)


def errands(world):
    """What the episode asks for, in order, or None for a task that has no script."""
    cells = {(x, y): world.grid.get(x, y) for x in range(world.width) for y in range(world.height)}

    def the(kind, colour=None):
        return next(place for place, c in cells.items() if c and c.type == kind and colour in (None, c.color))

    match world:
        case _ if isinstance(world, _WALKS):
            return [_reach(the("goal"))]
        case envs.MemoryEnv():
            return [_reach(world.success_pos)]
        case envs.DoorKeyEnv() | envs.LockedRoomEnv():
            return [_take(the("key")), _reach(the("goal"))]
        case envs.UnlockEnv():
            return [_take(the("key")), _toggle(the("door"))]
        case envs.RedBlueDoorEnv():
            return [_toggle(the("door", "red")), _toggle(the("door", "blue"))]
        case envs.FetchEnv():
            wanted = {p for p, c in cells.items() if c and (c.type, c.color) == (world.targetType, world.targetColor)}
            return [Errand(lambda here, ahead: ahead in wanted, Actions.pickup)]
        case envs.GoToDoorEnv() | envs.GoToObjectEnv():
            x, y = world.target_pos
            return [Errand(lambda here, ahead: abs(here[0] - x) + abs(here[1] - y) == 1, Actions.done)]
        case envs.PutNearEnv():
            (x, y), moved = world.target_pos, the(world.move_type, world.moveColor)
            free = {p for p, c in cells.items() if (not c or p == moved) and max(abs(p[0] - x), abs(p[1] - y)) <= 1}
            return [_take(moved), Errand(lambda here, ahead: ahead in free, Actions.drop)]
    return None


def shortest_plan(world, todo):
    """Dijkstra over (errands done, cell, heading), so the errands are planned together. Empty if there is no way."""
    queue, settled = [(0, 0, tuple(map(int, world.agent_pos)), int(world.agent_dir), ())], set()
    while queue:
        cost, done, here, heading, plan = heapq.heappop(queue)
        if done == len(todo):
            return plan
        if (done, here, heading) in settled:
            continue
        settled.add((done, here, heading))
        ahead = (here[0] + _AHEAD[heading][0], here[1] + _AHEAD[heading][1])
        moves = [(1, done, here, (heading - 1) % 4, Actions.left), (1, done, here, (heading + 1) % 4, Actions.right)]
        if todo[done].ready(here, ahead):
            moves.append((int(todo[done].action is not None), done + 1, here, heading, todo[done].action))
        if steps := _steps_into(world, ahead, taken=[errand.takes for errand in todo[:done] if errand.takes]):
            moves.append((steps, done, ahead, heading, Actions.forward))
        for steps, *state, action in moves:
            heapq.heappush(queue, (cost + steps, *state, plan if action is None else (*plan, action)))
    return ()


def _steps_into(world, place, taken):
    if not (0 <= place[0] < world.width and 0 <= place[1] < world.height):
        return None
    cell = world.grid.get(*place)
    if cell is None or place in taken or (cell.can_overlap() and cell.type != "lava"):
        return 1
    # Where a script meets a lock, the thing that it takes is the key.
    return 2 if cell.type == "door" and (taken or not cell.is_locked) else None


def _follow(world, plan):
    for action in plan:
        ahead = world.grid.get(*world.front_pos)
        if action == Actions.forward and ahead and ahead.type == "door" and not ahead.is_open:
            yield Actions.toggle
        yield action


def script(world):
    """The actions for an episode that has just been reset, or None for a task that has no solver."""
    if isinstance(world, RoomGridLevel):
        return iter(BabyAIBot(world).replan, None)
    todo = errands(world)
    return todo and _follow(world, shortest_plan(world, todo))


def scripted_returns(task, episodes):
    """The return for each of the seeds from 0, or None for a task that has no solver."""
    env, returns = gym.make(task), []
    for seed in range(episodes):
        env.reset(seed=seed)
        if (actions := script(env.unwrapped)) is None:
            return None
        returns.append(0.0)
        for action in actions:
            _, reward, terminated, truncated, _ = env.step(action)
            returns[-1] += reward
            if terminated or truncated:
                break
    return returns
