"""What one step did to each thing: the change in its encoding."""

import enum
from collections.abc import Hashable

from aigenc_wrappers.concepts import NO_CONCEPT
from aigenc_wrappers.perception.objects.columns import Thing
from aigenc_wrappers.perception.objects.frame import Frame


class Effect(enum.IntEnum):
    TAKE = 1
    DROP = 2
    JOIN = 3
    """It and the held thing became a new thing in the hand."""
    CHANGE = 4
    """It became something else, or is gone."""
    MOVE = 5
    PAY = 6
    """It brought a reward or a penalty."""
    FINISH = 7


def effects_of(before: Frame, after: Frame, reward: float, terminated: bool) -> dict[Hashable, list[Effect]]:
    """By id, for the things that the step acted on. Where the user says what is touched, nothing else is in reach."""
    by_touch = any(thing.touched is not None for thing in before.things)
    touched = [t for t in before.things if not t.held and (t.touched or _is_touched(after, t))]
    loose = touched if by_touch else [thing for thing in before.things if not thing.held]
    effects = {thing.id: [effect] for thing in loose if (effect := _effect(thing, before, after))}
    if not effects:  # or else the change in the hand is part of what happened to the other thing
        held = (thing for thing in before.things if thing.held)
        effects = {thing.id: [effect] for thing in held if (effect := _effect(thing, before, after))}
    if outcomes := [Effect.PAY] * (reward != 0) + [Effect.FINISH] * terminated:
        nearest = [thing for thing in after.nearest_first() if thing.where and thing.id in before.by_id][:1]
        for name in list(effects) or [thing.id for thing in (touched if by_touch else nearest)]:
            effects[name] = effects.get(name, []) + outcomes
    if before.agent is not None:  # without one, a move of the agent's moves everything
        for thing in loose:
            if (now := after.by_id.get(thing.id)) and not now.held and now.where != thing.where:
                effects.setdefault(thing.id, []).append(Effect.MOVE)
    return effects


def _is_touched(frame: Frame, thing: Thing) -> bool:
    return thing.id in frame.by_id and bool(frame.by_id[thing.id].touched)


def _effect(thing: Thing, before: Frame, after: Frame) -> Effect | None:
    now = after.by_id.get(thing.id)
    if thing.held:
        return Effect.CHANGE if now is None or now.concept != thing.concept else None if now.held else Effect.DROP
    if now is not None and not now.held:
        return None if now.concept == thing.concept else Effect.CHANGE
    if after.in_hand not in (NO_CONCEPT, before.in_hand, thing.concept) and before.hand:
        return Effect.JOIN
    return Effect.TAKE if now or before.in_hand != after.in_hand == thing.concept else Effect.CHANGE
