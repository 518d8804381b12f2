"""Buffers that discount an option by the primitive steps that it took.

SB3 discounts once per decision. Each observation reports the option that led to it (`last_option`), so these buffers
need no link to the env, and keep working after `load` and `set_env`.
"""

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from sb3_contrib.common.maskable.buffers import MaskableDictRolloutBuffer, MaskableRolloutBuffer
from sb3_contrib.common.recurrent.buffers import RecurrentDictRolloutBuffer, RecurrentRolloutBuffer
from stable_baselines3 import HerReplayBuffer
from stable_baselines3.common.buffers import DictReplayBuffer, DictRolloutBuffer, ReplayBuffer, RolloutBuffer

from aigenc_wrappers.packing import layout_of

LAST_OPTION = "aigenc_last_option"
"""The attribute in which our policies pass on the `last_option` of the observation that a rollout ends on."""


def discount_terms(last_options: NDArray[Any], gamma: float) -> tuple[NDArray[Any], NDArray[Any]]:
    """For options of d steps and rewards r: (gamma^(d-1), sum of r_i (gamma^i - gamma^(d-1))).

    With these as (scale, shift), `scale * x + shift` turns the plain sum x of the rewards into their discounted sum.
    It also turns `x + gamma * value`, which SB3 stores at a time limit, into that sum plus `gamma^d * value`.
    """
    last_options = last_options.astype(np.float64)
    scale, rewards = gamma ** (last_options[..., 0].clip(min=1) - 1), last_options[..., 1:]
    return scale, (rewards * (gamma ** np.arange(rewards.shape[-1]) - scale[..., None])).sum(axis=-1)


class _OptionRollouts(RolloutBuffer):
    def compute_returns_and_advantage(self, last_values: torch.Tensor, dones: NDArray[Any]) -> None:
        """Generalised advantage estimation, with gamma per primitive step and lambda per decision."""
        last_option = vars(last_values).pop(LAST_OPTION, None)
        earlier = layout_of(self.observation_space).read(self.observations, "last_option")
        final = np.zeros_like(earlier[0]) if last_option is None else last_option.cpu().numpy()
        scale, shift = discount_terms(np.concatenate([earlier[1:], final[None]]), self.gamma)
        self.rewards[:] = scale * self.rewards + shift
        discounts = self.gamma * scale * (1 - np.concatenate([self.episode_starts[1:], dones[None]]))
        next_values = np.concatenate([self.values[1:], last_values.cpu().numpy().reshape(1, -1)])
        errors = self.rewards + discounts * next_values - self.values
        if last_option is None:  # another policy class does not say how long the last option took, so it is left out
            errors[-1] = 0
        advantage = 0
        for step in reversed(range(self.buffer_size)):
            self.advantages[step] = advantage = errors[step] + discounts[step] * self.gae_lambda * advantage
        self.returns = self.advantages + self.values


class _OptionReplay(ReplayBuffer):
    def __init__(self, *args: Any, gamma: float, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.gamma = gamma

    def sample(self, batch_size: int, env: Any = None) -> Any:
        samples = super().sample(batch_size, env)
        last_options = layout_of(self.observation_space).read(samples.next_observations, "last_option")
        terms = discount_terms(last_options.cpu().numpy(), self.gamma)
        scale, shift = (self.to_torch(term.astype(np.float32)[:, None]) for term in terms)
        return samples._replace(rewards=scale * samples.rewards + shift, discounts=self.gamma * scale)


class OptionRolloutBuffer(_OptionRollouts, RolloutBuffer): ...


class OptionDictRolloutBuffer(_OptionRollouts, DictRolloutBuffer): ...


class OptionMaskableRolloutBuffer(_OptionRollouts, MaskableRolloutBuffer): ...


class OptionMaskableDictRolloutBuffer(_OptionRollouts, MaskableDictRolloutBuffer): ...


class OptionRecurrentRolloutBuffer(_OptionRollouts, RecurrentRolloutBuffer): ...


class OptionRecurrentDictRolloutBuffer(_OptionRollouts, RecurrentDictRolloutBuffer): ...


class OptionReplayBuffer(_OptionReplay, ReplayBuffer): ...


class OptionDictReplayBuffer(_OptionReplay, DictReplayBuffer): ...


class OptionHerReplayBuffer(_OptionReplay, HerReplayBuffer): ...


COUNTERPARTS: dict[type[Any], type[Any]] = {
    buffer.__bases__[-1]: buffer for base in (_OptionRollouts, _OptionReplay) for buffer in base.__subclasses__()
}
"""Ours for each stock buffer."""
