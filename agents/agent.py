"""The one interface behind training, leagues, play and export."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..nets.compiled.lookup_player import PackedNet
from ..rules.variants import RULE_OPTIONS, Rules, RulesLike, options_for
from ..rules.view_batch import Knowledge, Views
from ..support.compiled import Floats, Ints
from ..support.errors import UserError
from .asking import ask, sampled
from .observing import check_deck, views_under

_LACKING = {
    Knowledge.STANDING: "the sizes of the other hands",
    Knowledge.PAST: "the history of the game",
    Knowledge.MOVES: "every move of the game",
}
_SB3_KEYWORDS = {"state", "episode_start", "deterministic"}


@dataclass(frozen=True, kw_only=True)
class Needs:
    """What an agent needs of whoever seats it. The defaults suit a class of the user's own."""

    knowledge: Knowledge = Knowledge.POSITION
    """What its views must hold."""
    guard: bool = True
    """Whether `asking.ask` must catch its errors, and keep the game's own luck from it."""
    warm_up: bool = False
    """Whether it may be shown a game that does not count, so that it compiles before any timing."""
    batch_deals: int = 128
    """Deals to play at once. Many hide Python's overhead; few keep threads and progress moving."""
    holds_gil: bool = False
    """Whether it runs Python for every view, so that more threads gain nothing."""
    wants_threads: bool = False
    """Whether its moves are so slow, and free of the GIL, that threads pay whoever else plays."""


@dataclass(frozen=True, kw_only=True)
class InLoop:
    """How the compiled loop plays an agent without asking it: as a heuristic, or as a network."""

    heuristic: int | None = None
    net: PackedNet | None = None
    samples: bool = False


class Agent(ABC):
    """A player. Subclass it and write `act`; it may be called from several threads at once."""

    name: str = "agent"
    """What results call it."""

    asked_when_forced: bool = False
    """Whether it is also asked when it has just one playable card, as the contest's bots are."""

    @abstractmethod
    def act(self, views: Views) -> Ints:
        """int64[N]: the index of a playable card, or `PASS` where it may pass, for each view."""

    def probabilities(self, views: Views) -> Floats | None:
        """float32[N, 53]: the agent's preferences, if it has more to tell than its card."""
        return None

    def fingerprint(self) -> str | None:
        """Text that is equal only for agents that play alike, whatever their names or paths.

        None if that cannot be known.
        """
        return None

    def predict(
        self,
        observations: ArrayLike,
        action_masks: ArrayLike | None = None,
        *,
        seed: int | np.random.Generator | None = None,
        rules: RulesLike | None = None,
        **options: Any,
    ) -> Any:
        """The actions for an environment's observations and masks: one of each, or a batch.

        `seed` fixes the draws of an agent that makes any. `rules`, and options such as `suits`,
        are the environment's, which its observations do not tell. By default they are a policy's
        own, or the contest's where the observations fit those.

        Given `deterministic`, `state` or `episode_start`, it answers as a Stable-Baselines3 model
        does, with (actions, None), and needs no masks. `deterministic=False` then samples from the
        agent's probabilities.
        """
        as_model = {key: options.pop(key) for key in _SB3_KEYWORDS & options.keys()}
        for keyword in options.keys() - RULE_OPTIONS:
            raise TypeError(f"predict() got an unexpected keyword argument '{keyword}'")
        if rules is None and not options:
            views = self._observed(observations, action_masks, work_out_masks=bool(as_model))
            check_deck(views)
        else:
            self._check_rules(told := Rules.of(rules or "contest", **options))
            views = views_under(told, observations, action_masks, work_out_masks=bool(as_model))
        try:
            views.rows["luck"] = np.random.default_rng(seed).integers(1 << 63, size=len(views))
        except (TypeError, ValueError) as error:
            raise UserError(f"The seed must be a whole number from 0 up, not {seed!r}.") from error
        actions = ask(self, views) if as_model.get("deterministic", True) else sampled(self, views)
        actions = actions.reshape(np.shape(observations)[:-1])
        return (actions, None) if as_model else actions

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.name!r}>"

    # The rest is for this package's agents, and is named so that a subclass cannot clash with it.

    def _needs(self) -> Needs:
        return Needs()

    def _in_loop(self) -> InLoop | None:
        return None

    def _parts(self) -> Sequence["Agent"]:
        """The agents whose moves it passes on."""
        return ()

    def _check_rules(self, rules: Rules) -> None:
        """Refuse rules that it cannot play under."""
        for part in self._parts():
            part._check_rules(rules)

    def _observed(
        self, observations: ArrayLike, masks: ArrayLike | None, *, work_out_masks: bool
    ) -> Views:
        """The views for `predict`. An agent that knows its view and rules can pass them on."""
        return views_under(None, observations, masks, work_out_masks=work_out_masks)


def needs(agent: Agent) -> Needs:
    """What an agent needs of whoever seats it."""
    return agent._needs()


def in_loop(agent: Agent) -> InLoop | None:
    """How the compiled loop plays an agent, if it can."""
    return agent._in_loop()


def with_parts(agent: Agent) -> list[Agent]:
    """An agent, and all those whose moves it passes on."""
    return [agent, *(each for part in agent._parts() for each in with_parts(part))]


def check_rules(agent: Agent, rules: Rules) -> None:
    """Refuse, with the reason, to seat an agent under rules that it cannot play."""
    agent._check_rules(rules)


def check_trained_under(name: str, own: Rules, rules: Rules) -> None:
    """Refuse rules that a network cannot play if it was trained under its `own`."""
    if (own.suits, own.ranks) != (rules.suits, rules.ranks):
        reason = f"its deck has {own.suits} suits of {own.ranks} ranks"
    elif own.passes is None and rules.passes is not None:
        reason = "it reads no passes left, and never learnt to score a pass"
    elif own.shows_standing != rules.shows_standing:
        only = "these rules'" if rules.shows_standing else "its own"
        reason = f"only {only} observations end with hand sizes, passes left and places"
    else:
        return
    raise UserError(
        f"{name} was trained under the rules '{own}', and cannot play under '{rules}': "
        f"{reason}. Use a policy trained under these, or games played with {options_for(own)}."
    )


def check_knowledge(agent: Agent, known: Knowledge, cure: str) -> None:
    """Refuse views that hold less than the agent needs."""
    if (needed := needs(agent).knowledge) > known:
        source = "input.txt or a contest view" if known < Knowledge.PAST else "an observation"
        raise UserError(
            f"{agent.name} needs {_LACKING[needed]}, which {source} does not hold. {cure}"
        )
