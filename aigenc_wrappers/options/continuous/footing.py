"""How routes treat a tag, from what touching it has done."""

import math

import numpy as np

from aigenc_wrappers.options.continuous.routes import Footing, Ground
from aigenc_wrappers.perception.rays.contacts import Affordance, Contacts

_ZONE_DEPTH, _DEAREST = 10, 20  # rays show only a zone's edge, so its depth in cells is a guess


def footing_of(contacts: Contacts, n_tags: int, usual_reward: float) -> Footing:
    rows = (_treatment(contacts[tag], usual_reward) for tag in range(n_tags))
    ground, toll, berth, shyness = zip(*rows, strict=True)
    return Footing(np.array(ground, np.int8), np.array(toll, float), np.array(berth), np.array(shyness, float))


def _treatment(known: Affordance, usual_reward: float) -> tuple[Ground, float, int, float]:
    if known.is_food:  # one that ends the episode should not be run over on the way to another
        return (Ground.OPEN, 30, 3, 6) if known.is_final else (Ground.OPEN, 0, 0, 0)
    if known.is_eventful:
        return Ground.FATAL, math.inf, 4, 8
    if known.is_movable:
        return Ground.OPEN, 30, 1, 2
    if known.is_solid:
        return Ground.WALL, 4, 2, 3
    if known.is_harmful:
        return Ground.OPEN, _ZONE_DEPTH * min(abs(known.reward / (usual_reward or 1e-9)), _DEAREST), 4, 8
    return (Ground.OPEN, 0, 0, 0) if known.is_familiar else (Ground.OPEN, 2 * _ZONE_DEPTH * _DEAREST, 3, 8)
