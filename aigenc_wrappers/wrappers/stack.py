"""Building the whole stack, and building it again around another env."""

import copy
from dataclasses import dataclass
from typing import Any

import cloudpickle
import gymnasium as gym

from aigenc_wrappers.blending import Blender
from aigenc_wrappers.errors import AigencError
from aigenc_wrappers.matching import Matcher
from aigenc_wrappers.memory import Completer, Memory
from aigenc_wrappers.perception import Perceiver
from aigenc_wrappers.perception.variables.perceiver import suits_skills
from aigenc_wrappers.wrappers.base import ConceptWrapper, outermost
from aigenc_wrappers.wrappers.blend import BlendConcepts
from aigenc_wrappers.wrappers.complete import DEFAULT_THRESHOLD, CompleteFromMemory
from aigenc_wrappers.wrappers.offer import OfferOptions, Providers
from aigenc_wrappers.wrappers.pack import DEFAULT_SLOTS, PackGraph
from aigenc_wrappers.wrappers.perceive import DEFAULT_GAMMA, PerceiveConcepts
from aigenc_wrappers.wrappers.success import Success


def wrap(
    env: gym.Env[Any, Any],
    memory: Memory | None = None,
    *,
    options: bool = True,
    completion: bool | Completer | str = True,
    blending: bool = True,
    contexts: bool = True,
    perceiver: Perceiver | str | None = None,
    matcher: Matcher | str | None = None,
    providers: Providers | None = None,
    blender: Blender | str | None = None,
    layout: str = "dict",
    actions: str = "discrete",
    gamma: float = DEFAULT_GAMMA,
    success: Success | None = None,
    threshold: float = DEFAULT_THRESHOLD,
    max_nodes: int | None = None,
    max_edges: int | None = None,
    n_slots: int = DEFAULT_SLOTS,
) -> PackGraph:
    """Stack the wrappers on an env. The parts are chosen from its spaces.

    `options`, `completion` and `blending` switch `OfferOptions`, `CompleteFromMemory` and `BlendConcepts` on or off;
    `completion` may also name a completer. The other arguments are those of the wrappers.

    >>> import gymnasium as gym, minigrid
    >>> env = wrap(gym.make("MiniGrid-DoorKey-5x5-v0"))
    >>> observation, info = env.reset(seed=0)
    >>> env.action_space, env.slots[0].kind
    (Discrete(8), 'babble')
    """
    is_open = not options and perceiver is None and isinstance(env, gym.Env)
    if is_open and suits_skills(env.observation_space, env.action_space):
        perceiver = "spaces"  # the variables' nodes serve only as options' targets
    env = PerceiveConcepts(env, memory, perceiver=perceiver, gamma=gamma, success=success, contexts=contexts)
    if options:
        env = OfferOptions(env, providers=providers)
    if completion:
        completer = None if completion is True else completion
        env = CompleteFromMemory(env, matcher=matcher, threshold=threshold, completer=completer)
    if blending:
        env = BlendConcepts(env, blender=blender)
    return PackGraph(env, max_nodes=max_nodes, max_edges=max_edges, n_slots=n_slots, layout=layout, actions=actions)


@dataclass(frozen=True)
class Recipe:
    """A stack's wrappers and their settings, without its env or its memory."""

    layers: tuple[tuple[type[ConceptWrapper], dict[str, Any]], ...]

    @classmethod
    def of(cls, env: ConceptWrapper) -> Recipe:
        return cls(
            tuple(
                (type(layer), {name: value for name, value in layer.settings.items() if name != "memory"})
                for layer in env.layers
            )
        )

    def packed_as(self, **settings: Any) -> Recipe:
        *inner, (packer, packing) = self.layers
        return Recipe((*inner, (packer, packing | settings)))

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickle_recipe, (cloudpickle.dumps(self.layers),)  # a setting may be a lambda

    def apply(self, env: gym.Env[Any, Any], memory: Memory) -> gym.Env[Any, Any]:
        if outermost(env):
            raise AigencError(
                "This env is already wrapped, but a model brings its own wrappers and memory. Pass the env's id, or "
                "the env as it was before aigenc.wrap. To train on wrapped envs, use sb3.set_env(model, envs)."
            )
        for wrapper, settings in copy.deepcopy(self.layers):
            env = wrapper(env, **settings, **({"memory": memory} if issubclass(wrapper, PerceiveConcepts) else {}))
        return env


def _unpickle_recipe(layers: bytes) -> Recipe:
    return Recipe(cloudpickle.loads(layers))
