"""The learner: its networks, its opponents, and one PPO update at a time."""

import os
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import torch
from stable_baselines3.common.logger import Logger

from ..agents import Agent, load
from ..agents.heuristics import HEURISTICS, Heuristic
from ..agents.loading import parse_name
from ..agents.policy import Policy
from ..nets.networks import Architecture, build_network
from ..nets.row_sums import sum_rows
from ..rules.game_batch import Games
from ..rules.options import Options, Reward
from ..support.chance import stream
from ..support.errors import UserError, check_choice
from ..support.user_code import import_object, names_code
from .algorithms.advantages import Targets, gae_targets, paired_targets
from .algorithms.critic import Critic
from .algorithms.ppo import ActorCritic, Minibatches, SevensPPO, minibatch_count
from .collector import Rollout, collect, learner_payoffs
from .opponents import Opponents
from .ranks import Ranks
from .settings import Settings, agent_name, budget_spent


@dataclass
class Progress:
    """How far a run has come. With the settings, it decides all that is drawn next."""

    steps: int = 0
    updates: int = 0
    games: int = 0
    seconds: float = 0.0


class Learner:
    """All the state of a run that is not on disk."""

    def __init__(self, settings: Settings, architecture: Architecture) -> None:
        self.settings, self.ranks, self.progress = settings, Ranks(), Progress()
        self._key = stream(settings.seed, "train")
        self._reward = _reward_function(settings.reward)
        check_choice("playout", settings.playout, (*HEURISTICS, "seated"))
        torch.default_generator.manual_seed(stream(settings.seed, "weights"))
        network = build_network(architecture, settings.view, settings.network)
        options = Options(settings.players, settings.view, self._reward, settings.opening)
        self.policy = Policy(network, architecture, options, name="learner")
        self.critic = None
        if settings.advantages == "gae":
            seats = max(settings.players) if settings.critic == "all-hands" else 1
            self.critic = Critic(seats, settings.critic_width, counts_pips(settings))
        actor_critic = ActorCritic(self.policy, self.critic, _device(settings.device))
        self.ppo = SevensPPO(settings, actor_critic)
        self.ppo.set_logger(Logger(None, []))
        self.ppo.policy.set_training_mode(False)
        self.opponents = Opponents(settings)

    @property
    def spent(self) -> float:
        """The share of the budget that is used."""
        return budget_spent(self.settings, self.progress.steps, self.progress.seconds)

    def passed(self, marks: int, before: float) -> bool:
        """Whether one of `marks` evenly spaced points lies between the share `before` and now."""
        return int(self.spent * marks) > int(before * marks)

    def join(self, ranks: Ranks) -> None:
        """Train together with other processes from now on."""
        self.ranks = ranks
        ranks.share_gradients(self.ppo.policy.optimizer)

    def warm_up(self) -> None:
        """Compile the kernels on a few games that count for nothing."""
        lineups = self.opponents.draw(4, np.random.default_rng(0))
        games = Games.dealt(self._key, np.arange(4), lineups.players, self.settings.opening)
        network = self.policy.network
        self._targets(collect(network, games, lineups.seats, lineups.opponents, self._reward))
        sum_rows(torch.zeros(1, 1, requires_grad=True), torch.tensor([[0]])).backward()

    def update(self, on_rollout: Callable[[Rollout], None] | None = None) -> None:
        """Play a batch of games and learn from it. Timings and losses go to the PPO's logger."""
        settings, progress, ranks = self.settings, self.progress, self.ranks
        started, spent = time.perf_counter(), self.spent
        rng = np.random.default_rng([settings.seed, progress.updates, ranks.rank])
        torch.manual_seed(rng.integers(1 << 62))  # For a user's module with dropout.
        lineups = self.opponents.draw(settings.games, rng)
        numbers = progress.games + ranks.rank * settings.games + np.arange(settings.games)
        games = Games.dealt(self._key, numbers, lineups.players, settings.opening)
        network = self.policy.network
        rollout = collect(network, games, lineups.seats, lineups.opponents, self._reward)
        targets = self._targets(rollout)
        played = time.perf_counter()

        results = self.opponents.pool_results(lineups, rollout)
        shared = ranks.gather([len(rollout.rows), len(targets.decisions), *results.flat])
        self.opponents.record(shared[:, 2:].sum(axis=0).reshape(results.shape))
        progress.steps += int(shared[:, 0].sum())
        progress.games += ranks.count * settings.games
        progress.updates += 1
        count = minibatch_count(shared[:, 1].astype(int).tolist(), settings.batch_size)
        self.ppo.num_timesteps = progress.steps
        self.ppo.prepare_update(Minibatches(rollout, targets, count, rng, self.ppo.device), spent)
        if on_rollout:
            on_rollout(rollout)
        if count:
            self.ppo.train()
            self.ppo.policy.set_training_mode(False)

        record = self.ppo.logger.record_mean
        record("rollout/payoff", float(learner_payoffs(rollout).mean()))
        record("time/simulate", played - started - rollout.infer_seconds)
        record("time/infer", rollout.infer_seconds)
        record("time/learn", time.perf_counter() - played)

    def _targets(self, rollout: Rollout) -> Targets:
        settings = self.settings
        if self.critic is not None:
            return gae_targets(rollout, self.critic, settings.gamma, settings.gae_lambda)
        players: list[Agent] = [*rollout.opponents, self.policy]
        if settings.playout != "seated":
            stand_in = Heuristic(settings.playout)
            players = [agent if isinstance(agent, Heuristic) else stand_in for agent in players]
        return paired_targets(rollout, players, self._reward)


def new_learner(settings: Settings) -> Learner:
    """A learner at step 0, with fresh weights or those of `settings.init`."""
    if settings.init is None:
        learner = Learner(settings, _architecture(settings))
    else:
        start = starting_policy(settings)
        if counts_pips(settings):
            start = _sided(start)
        learner = Learner(_fitted(settings, start.architecture), start.architecture)
        learner.policy.network.load_state_dict(start.network.state_dict())
    if learner.opponents.uses_pool:
        learner.opponents.add_snapshot(learner.policy, 0)
    return learner


def counts_pips(settings: Settings) -> bool:
    """Whether the reward may tell a low card from a high one, as a user's own may."""
    return settings.reward not in ("win", "cards")


def _architecture(settings: Settings) -> Architecture:
    if settings.network == "symmetric":
        return Architecture("symmetric", (settings.width,), sided=counts_pips(settings))
    if settings.network == "mlp":
        return Architecture("mlp", (settings.width,) * settings.layers, settings.activation)
    return Architecture("custom", class_name=settings.network.rpartition(":")[2])


def starting_policy(settings: Settings) -> Policy:
    """The policy that `settings.init` names."""
    name = str(settings.init)
    start = load(name if ",network=" in name else agent_name(name, settings))
    if not isinstance(start, Policy):
        raise UserError(f"init must be a trained policy, and {name} is not one.")
    if start.options.view != settings.view:
        raise UserError(f"{name} has another view. Add --view {start.options.view}.")
    return start


def _sided(policy: Policy) -> Policy:
    """The same player, as a network that can learn to tell low arms from high ones."""
    if policy.architecture.kind != "symmetric" or policy.architecture.sided:
        return policy
    architecture, weights = replace(policy.architecture, sided=True), policy.network.state_dict()
    network = build_network(architecture, policy.options.view)
    network.load_state_dict(weights | {"arm.weight": weights["arm.weight"].repeat(2, 1)})
    return Policy(network, architecture, policy.options)


def _fitted(settings: Settings, architecture: Architecture) -> Settings:
    """The settings, changed to tell the truth about a network that came from `init`."""
    if architecture.kind == "custom":
        code = parse_name(str(settings.init))[2].get("network", settings.network)
        return replace(settings, network=code)
    hidden = architecture.hidden or (settings.width,)
    shape: dict[str, Any] = {"network": architecture.kind, "width": hidden[0]}
    if architecture.kind == "mlp":
        shape |= {"layers": len(hidden), "activation": architecture.activation}
    for name, value in shape.items():
        if getattr(settings, name) not in (value, getattr(Settings, name)):
            raise UserError(f"{settings.init} has {name} {value}. Leave out {name}, or init.")
    return replace(settings, **shape)


def _reward_function(reward: Reward) -> Reward:
    if callable(reward) or not names_code(reward):
        return reward
    function: Reward = import_object(reward)
    if not callable(function):
        raise UserError(f"The reward {reward} must be a function of the finished games.")
    return function


def _device(name: str) -> torch.device:
    if name == "cuda" and "LOCAL_RANK" in os.environ and torch.cuda.is_available():
        name = f"cuda:{int(os.environ['LOCAL_RANK']) % torch.cuda.device_count()}"
    try:
        torch.zeros(1, device=name).cpu()
    except (RuntimeError, AssertionError, ImportError) as error:
        cause = str(error).split("\n")[0].split(". ")[0][:80]
        raise UserError(f"The device '{name}' cannot be used ({cause}). Try cpu.") from error
    return torch.device(name)
