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
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.buffers import DictReplayBuffer, DictRolloutBuffer, ReplayBuffer, RolloutBuffer

from aigenc_wrappers.errors import AigencError
from aigenc_wrappers.packing import Layout, layout_of
from aigenc_wrappers.wrappers.base import caller

LAST_OPTION = "aigenc_last_option"
"""The attribute in which our policies pass on the `last_option` of the observation that a rollout ends on."""
PREDICTIONS = "aigenc_predictions"
"""Beside it, the count of calls to `predict_values`: one for each rollout, and one for each time limit."""
_CHANGED_REWARDS = (
    "A wrapper above the stack changes the rewards, so they cannot be discounted by the primitive steps that earned "
    "them. Move it under the stack, as in aigenc.wrap(TransformReward(env, f)), and remove any VecNormalize."
)


def discount_terms(last_options: NDArray[Any], gamma: float) -> tuple[NDArray[Any], NDArray[Any]]:
    """For options of d steps and rewards r: (gamma^(d-1), sum of r_i (gamma^i - gamma^(d-1))).

    With these as (scale, shift), `scale * x + shift` turns the plain sum x of the rewards into their discounted sum.
    It also turns `x + gamma * value`, which SB3 stores at a time limit, into that sum plus `gamma^d * value`.
    """
    last_options = last_options.astype(np.float64)
    scale, rewards = gamma ** (last_options[..., 0].clip(min=1) - 1), last_options[..., 1:]
    return scale, (rewards * (gamma ** np.arange(rewards.shape[-1]) - scale[..., None])).sum(axis=-1)


def _changed(rewards: NDArray[Any], last_options: NDArray[Any], layout: Layout) -> NDArray[np.bool_]:
    """Which rewards are not the sums that the stack sent, allowing for the flat layout's rounding and clipping."""
    parts = last_options[..., 1:].astype(np.float64)
    clipped = np.abs(parts).max(axis=-1) >= 0.99 * layout.fields["last_option"].high
    return (np.abs(rewards - parts.sum(axis=-1)) > 1e-3 * np.abs(parts).sum(axis=-1) + 1e-5) & ~clipped


class _OptionRollouts(RolloutBuffer):
    _predictions = 0

    def to_torch(self, array: NDArray[Any], copy: bool = False) -> torch.Tensor:
        """Drawing a minibatch has already copied it."""
        return super().to_torch(array, copy)

    def compute_returns_and_advantage(self, last_values: torch.Tensor, dones: NDArray[Any]) -> None:
        """Generalised advantage estimation, with gamma per primitive step and lambda per decision."""
        last_option = vars(last_values).pop(LAST_OPTION, None)
        earlier = layout_of(self.observation_space).read(self.observations, "last_option")
        final = np.zeros_like(earlier[0]) if last_option is None else last_option.cpu().numpy()
        last_options = np.concatenate([earlier[1:], final[None]])
        ended = np.concatenate([self.episode_starts[1:], dones[None]])
        self._check_rewards(last_options, ended > 0, vars(last_values).get(PREDICTIONS, 0))
        scale, shift = discount_terms(last_options, self.gamma)
        self.rewards[:] = scale * self.rewards + shift
        discounts = self.gamma * scale * (1 - ended)
        next_values = np.concatenate([self.values[1:], last_values.cpu().numpy().reshape(1, -1)])
        errors = self.rewards + discounts * next_values - self.values
        if last_option is None:  # another policy class does not say how long the last option took, so it is left out
            errors[-1] = 0
        advantage = 0
        for step in reversed(range(self.buffer_size)):
            self.advantages[step] = advantage = errors[step] + discounts[step] * self.gae_lambda * advantage
        self.returns = self.advantages + self.values

    def _check_rewards(self, last_options: NDArray[Any], ended: NDArray[Any], predictions: int) -> None:
        """SB3 itself adds to the reward at a time limit, so as many endings may differ as there were time limits."""
        changed = _changed(self.rewards, last_options, layout_of(self.observation_space))
        if not predictions:  # another policy class reports neither the last option nor the time limits
            changed[-1] = False
        time_limits, self._predictions = predictions - self._predictions - 1, predictions
        if changed[~ended].any() or 0 <= time_limits < changed.sum():
            raise AigencError(_CHANGED_REWARDS)


class _OptionReplay(ReplayBuffer):
    def __init__(self, *args: Any, gamma: float, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.gamma = gamma

    def add(self, obs: Any, next_obs: Any, action: Any, reward: Any, done: Any, infos: Any) -> None:
        layout = layout_of(self.observation_space)
        if _changed(reward, layout.read(next_obs, "last_option"), layout).any():
            raise AigencError(_CHANGED_REWARDS)
        super().add(obs, next_obs, action, reward, done, infos)

    def sample(self, batch_size: int, env: Any = None) -> Any:
        if model := caller("train", BaseAlgorithm):  # `load(gamma=...)` and `model.gamma = ...` reach only the model
            self.gamma = model.gamma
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
