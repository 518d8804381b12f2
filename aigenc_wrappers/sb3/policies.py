"""Stock policies with one change: where actions are slots, a `SlotHead` scores them.

A stock last layer has separate weights for each slot and starts uniform. This one shares them, and starts from the
slots' priorities. Where the actions are the env's own, the stock layers stay, and a `PriorityHead` adds to them.
"""

import copy
import warnings
from typing import Any

import gymnasium as gym
import torch
from sb3_contrib.ars.policies import ARSPolicy
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from sb3_contrib.common.recurrent.policies import RecurrentActorCriticPolicy
from sb3_contrib.qrdqn.policies import QRDQNPolicy
from stable_baselines3.common.distributions import CategoricalDistribution
from stable_baselines3.common.on_policy_algorithm import OnPolicyAlgorithm
from stable_baselines3.common.policies import ActorCriticPolicy
from stable_baselines3.common.torch_layers import create_mlp
from stable_baselines3.dqn.policies import DQNPolicy
from torch import Tensor, nn

from aigenc_wrappers.adam import Adam
from aigenc_wrappers.packing import layout_of
from aigenc_wrappers.sb3.buffers import LAST_OPTION, PREDICTIONS
from aigenc_wrappers.sb3.distribution import QuickCategorical
from aigenc_wrappers.sb3.extractor import GraphExtractor
from aigenc_wrappers.sb3.heads import PriorityHead, ScaledValue, SlotHead, SlotSummary
from aigenc_wrappers.wrappers.base import caller

_Q_PER_LOG_ODDS = 0.05


def _scores_slots(policy: Any, extractor: Any) -> bool:
    discrete = isinstance(policy.action_space, gym.spaces.Discrete)
    return discrete and isinstance(extractor, GraphExtractor) and extractor.layout.has_options


def _has_priorities(policy: Any, extractor: Any) -> bool:
    discrete = isinstance(policy.action_space, gym.spaces.Discrete) and isinstance(extractor, GraphExtractor)
    return discrete and extractor.layout.is_plain and extractor.layout.n_actions > 0


class _QuickAdam:
    optimizer_class: Any

    def _build(self: Any, lr_schedule: Any) -> None:
        if self.optimizer_class is torch.optim.Adam:  # not before now, since SB3 gives this class its own defaults
            self.optimizer_class = Adam
        super()._build(lr_schedule)  # type: ignore[misc]


class _SlotActorCritic(_QuickAdam):
    """The actor's part of `net_arch` gives the hidden layers of the head."""

    net_arch: Any
    action_dist: Any
    action_net: Any
    value_net: Any
    _predictions = 0

    def _build(self: Any, lr_schedule: Any) -> None:
        stock_build = super()._build
        if type(self.action_dist) is CategoricalDistribution:
            self.action_dist = QuickCategorical(self.action_dist.action_dim)
        self.scores_slots = _scores_slots(self, self.pi_features_extractor)
        self.adds_priorities = _has_priorities(self, self.pi_features_extractor)
        if not self.scores_slots:
            stock_build(lr_schedule)
            if self.adds_priorities:
                self._add_priorities()
            if isinstance(self.vf_features_extractor, GraphExtractor) and self.vf_features_extractor.layout.is_plain:
                self.value_net = ScaledValue(self.value_net)
            return
        given = self.net_arch
        actor, critic = (given.get("pi", []), given.get("vf", [])) if isinstance(given, dict) else (given, given)
        self.net_arch = {"pi": [], "vf": critic}
        stock_build(lr_schedule)
        self.net_arch = given
        self._summarise_slots_for_critic(critic)
        # Until a reward comes, random values would only favour short options, and normalised advantages magnify that.
        for parameter in self.value_net.parameters():
            nn.init.zeros_(parameter)
        self.action_net = SlotHead(self.pi_features_extractor, actor, context_width=getattr(self, "lstm_output_dim", 0))
        self.optimizer = self.optimizer_class(self.parameters(), lr=lr_schedule(1), **self.optimizer_kwargs)

    def set_training_mode(self: Any, mode: bool) -> None:
        super().set_training_mode(mode)  # type: ignore[misc]
        if mode and isinstance(self.value_net, ScaledValue) and (model := caller("train", OnPolicyAlgorithm)):
            self.value_net.follow(model.rollout_buffer.returns)

    def _add_priorities(self: Any) -> None:
        actor = nn.Sequential(*self.mlp_extractor.policy_net, self.action_net)
        self.mlp_extractor.policy_net, self.action_net = (
            nn.Sequential(),
            PriorityHead(self.pi_features_extractor, actor),
        )

    def _summarise_slots_for_critic(self: Any, hidden: list[int]) -> None:
        summary = SlotSummary(self.vf_features_extractor)
        layers = create_mlp(summary.width, -1, hidden, self.activation_fn)
        self.mlp_extractor.value_net = nn.Sequential(summary, *layers)
        self.value_net = nn.Linear(hidden[-1] if hidden else summary.width, 1)

    def predict_values(self: Any, obs: Any, *args: Any, **kwargs: Any) -> Tensor:
        # The rollout buffer gets these values for its last observation, but not that observation itself.
        values: Tensor = super().predict_values(obs, *args, **kwargs)  # type: ignore[misc]
        if not (layout := layout_of(self.observation_space)).is_plain:
            vars(values)[LAST_OPTION] = layout.read(obs, "last_option")
            vars(values)[PREDICTIONS] = self._predictions = self._predictions + 1
        return values


class SlotPolicy(_SlotActorCritic, ActorCriticPolicy):
    """For PPO, A2C and TRPO."""


class MaskableSlotPolicy(_SlotActorCritic, MaskableActorCriticPolicy):
    """For MaskablePPO."""


class RecurrentSlotPolicy(_SlotActorCritic, RecurrentActorCriticPolicy):
    """For RecurrentPPO. The head sees the slots beside the LSTM's output."""

    scores_slots: bool
    adds_priorities: bool
    _bootstrap: Tensor | None = None

    def _summarise_slots_for_critic(self, hidden: list[int]) -> None:
        self.mlp_extractor.value_net.insert(0, _LastColumns(self.lstm_output_dim))  # the LSTM has done so

    def _add_priorities(self) -> None:
        for network in (self.mlp_extractor.policy_net, self.mlp_extractor.value_net):
            network.insert(0, _LastColumns(self.lstm_output_dim))
        super()._add_priorities()

    def _process_sequence(self, features: Tensor, *args: Any) -> Any:  # type: ignore[override]
        output, states = super()._process_sequence(features, *args)
        return torch.cat([features, output], dim=1) if self.scores_slots or self.adds_priorities else output, states

    def predict_values(self, obs: Any, *args: Any, **kwargs: Any) -> Tensor:
        self._bootstrap = super().predict_values(obs, *args, **kwargs)
        return self._bootstrap

    def evaluate_actions(self, *args: Any, **kwargs: Any) -> Any:
        if self.scores_slots and hasattr(self._bootstrap, LAST_OPTION):
            warnings.warn(
                "RecurrentPPO takes no rollout_buffer_class, so it is discounting once per option, not per primitive "
                "step. Call aigenc_wrappers.sb3.discount_options(model) first, or use sb3.make_model or sb3.load.",
                stacklevel=2,
            )
        return super().evaluate_actions(*args, **kwargs)


class _LastColumns(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self._width = width

    def forward(self, inputs: Tensor) -> Tensor:
        return inputs[:, -self._width :]


class SlotDQNPolicy(_QuickAdam, DQNPolicy):
    def make_q_net(self) -> Any:
        network = super().make_q_net()
        if _scores_slots(self, network.features_extractor):
            network.q_net = _value_head(network, 1)
        elif _has_priorities(self, network.features_extractor):
            network.q_net = _values_with_priorities(network, network.q_net)
        return network


class SlotQRDQNPolicy(_QuickAdam, QRDQNPolicy):
    def make_quantile_net(self) -> Any:
        network = super().make_quantile_net()
        if _scores_slots(self, network.features_extractor):
            network.quantile_net = _value_head(network, network.n_quantiles)
        elif _has_priorities(self, network.features_extractor):
            network.quantile_net = _values_with_priorities(network, network.quantile_net)
        return network


def _value_head(network: Any, outputs: int) -> nn.Sequential:
    extractor = network.features_extractor
    head = SlotHead(extractor, network.net_arch, outputs=outputs, prior_weight=_Q_PER_LOG_ODDS, baseline=True)
    return nn.Sequential(head).to(network.device)


def _values_with_priorities(network: Any, stock: nn.Module) -> nn.Sequential:
    return nn.Sequential(PriorityHead(network.features_extractor, stock, _Q_PER_LOG_ODDS))


class SlotARSPolicy(ARSPolicy):
    """For ARS, whose stock policy takes no features extractor."""

    def __init__(
        self,
        *args: Any,
        features_extractor_class: type[GraphExtractor] = GraphExtractor,
        features_extractor_kwargs: dict[str, Any] | None = None,
        **kwargs: Any,
    ) -> None:
        vars(self)["_extractor"] = (features_extractor_class, features_extractor_kwargs or {})
        super().__init__(*args, **kwargs)
        self.features_extractor.guard.binds_while_acting = True  # type: ignore[union-attr]
        if _scores_slots(self, self.features_extractor):
            assert isinstance(self.features_extractor, GraphExtractor)
            self.action_net = nn.Sequential(SlotHead(self.features_extractor, self.net_arch))
        elif _has_priorities(self, self.features_extractor):
            assert isinstance(self.features_extractor, GraphExtractor)
            self.action_net = nn.Sequential(PriorityHead(self.features_extractor, self.action_net))

    def make_features_extractor(self) -> Any:
        extractor_class, kwargs = vars(self)["_extractor"]
        return extractor_class(self.observation_space, **kwargs)

    def __deepcopy__(self, memo: dict[int, Any]) -> SlotARSPolicy:
        # ARS acts only through copies of the policy, so they share its record of the memory.
        memo[id(self.features_extractor.guard)] = self.features_extractor.guard
        clone = object.__new__(type(self))
        vars(clone).update(copy.deepcopy(vars(self), memo))
        return clone
