"""A network as an agent."""

from __future__ import annotations

import copy
import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from ..nets.actions import action_slots, by_action
from ..nets.kinds.architecture import Architecture, Weights
from ..nets.model import Model
from ..nets.positions import choices
from ..rules.cards import DECK
from ..rules.decoding import observed_views
from ..rules.options import Options
from ..rules.variants import Rules
from ..rules.view_batch import Knowledge, Views
from ..support.compiled import Floats, Ints
from ..support.errors import UserError
from ..support.option_advice import option_set_to
from ..support.outputs import write_output
from .agent import Agent, InLoop, Needs, check_knowledge, check_trained_under
from .choosing import greedy_slots, sample_slots, softmax
from .policy_file import check_policy_path, parse_policy, policy_bytes

if TYPE_CHECKING:
    from torch import nn

    from ..nets.networks import Network

_PLAYING_METHODS = ("act", "scores", "probabilities")


@dataclass(eq=False, repr=False)
class Policy(Agent):
    """A trained network. It takes the action with the best score, or samples one.

    Scores within 1e-4 of the best count as tied, and a tie goes to the lowest index.

    `load` gives one from a file, and `from_module` from a torch module. A subclass that overrides
    `act`, `scores` or `probabilities` is treated like any other agent of your own.
    """

    model: Model
    options: Options
    """What it was trained under."""
    training: dict[str, Any] = field(default_factory=dict)
    """How it was made, for the record."""
    sample: bool = False
    """Whether it draws its actions by their probabilities, and does not take the best."""
    name: str = "policy"

    @classmethod
    def from_module(
        cls,
        module: nn.Module,
        view: str | None = None,
        *,
        sample: bool = False,
        name: str = "policy",
        **options: Any,
    ) -> Policy:
        """The policy of a torch module that maps observations [N, size] to logits [N, 53].

        `view` and `options`, such as `rules`, are those of the environment that it learns in.
        A module from `nets.make` knows its own. The module is not copied: the policy always plays
        it as it is at that moment, with dropout and the like switched off. `sample` and `name`
        set the attributes of those names.
        """
        model, described = Model.of_module(module, options | ({"view": view} if view else {}))
        return cls(model, described, sample=sample, name=name)

    def save(self, path: str | os.PathLike[str]) -> Path:
        """Write a policy file and return its path. It replaces only what an earlier save wrote."""
        file = Path(path).expanduser()
        check_policy_path(file)
        self.model.check_graph()
        if overrides_play(self):
            views = choices(self.options.rules)
            plain = Policy(self.model, self.options, sample=self.sample)
            if not np.array_equal(self.act(views), plain.act(views)):
                raise UserError(
                    f"{self.name} chooses its moves with code of its own, and a file holds only a "
                    "network. Save Policy.from_module(policy.module), or use `sevens distil`."
                )
        write_output(file, policy_bytes(self, file), kind="policy")
        return file

    @property
    def architecture(self) -> Architecture:
        """The network's kind and sizes, as a policy file stores them."""
        return self.model.kind.architecture

    @property
    def module(self) -> Network:
        """A torch module from observations to logits [N, 53]. Training it changes this policy."""
        return self.model.network

    @property
    def network(self) -> Network:
        """The same module. Its `prepare` and `scores` are the quick way that training takes."""
        return self.model.network

    @property
    def weights(self) -> Weights:
        """The current weights as arrays, by their names in the module's `state_dict`."""
        return self.model.weights

    @property
    def player(self) -> Any:
        """What the compiled loop needs to play the current weights itself, or None."""
        return self.model.player

    def snapshot(self, weights: Weights | None = None) -> Policy:
        """A copy that further training leaves alone, with these weights or the current."""
        frozen = copy.copy(self)
        model = self.model if weights is None else self.model.with_weights(weights)
        model = model.pinned()
        frozen.model = model.with_weights(model.weights)
        frozen.training = dict(self.training)
        return frozen

    def scores(self, views: Views) -> tuple[Ints, Floats]:
        """Each view's legal actions and their scores, both [N, SLOTS] and padded."""
        if views.rows["turn"].any():
            raise UserError(f"{self.name} was asked to move out of turn: its action mask is empty.")
        if len(views):
            self._check_rules(views.rules)
        if self.options.view == "history" or self.options.rules.shows_standing:
            cure = f"Use a policy trained with {option_set_to('view', 'contest')}."
            check_knowledge(self, views.knows, cure)
        actions = action_slots(views.rows)
        return actions, self.model.scores(views, actions)

    def act(self, views: Views) -> Ints:
        actions, scores = self.scores(views)
        slots = sample_slots(softmax(scores), views.rows) if self.sample else greedy_slots(scores)
        return actions[np.arange(len(actions)), slots]

    def probabilities(self, views: Views) -> Floats:
        actions, scores = self.scores(views)
        return by_action(softmax(scores), actions, 0)

    def fingerprint(self) -> str | None:
        if overrides_play(self):
            return None
        model = self.model.pinned()
        deck = self.options.rules.deck
        heading = (model.kind.architecture, self.options.view, self.sample)
        digest = model.digest(repr(heading if deck == DECK else (*heading, deck)))
        return digest and f"policy:{digest}"

    def _needs(self) -> Needs:
        knowledge = Knowledge.of(self.options.view, self.options.rules)
        if overrides_play(self):
            return Needs(knowledge=knowledge)
        batch_deals = 4096 if self._in_loop() else 1024
        return Needs(knowledge=knowledge, guard=False, warm_up=True, batch_deals=batch_deals)

    def _in_loop(self) -> InLoop | None:
        net = None if overrides_play(self) else self.player
        return net and InLoop(net=net, samples=self.sample)

    def _check_rules(self, rules: Rules) -> None:
        check_trained_under(self.name, self.options.rules, rules)

    def _observed(
        self, observations: ArrayLike, masks: ArrayLike | None, *, work_out_masks: bool
    ) -> Views:
        view, rules = self.options.view, self.options.rules
        return observed_views(observations, masks, view, rules, work_out_masks=work_out_masks)


def read_policy(path: Path, network: str | None = None, *, sample: bool | None = None) -> Policy:
    """Load a policy, which plays as its file says unless `sample` is given.

    One with a custom module needs `network`, the user's own `net.py:Class`.
    """
    stored = parse_policy(path, network)
    sample = stored.sample if sample is None else sample
    return Policy(stored.model, stored.options, stored.training, sample, str(path))


def overrides_play(policy: Policy) -> bool:
    """Whether a user's code has a say in the policy's moves, and not its network alone."""
    return any(
        getattr(getattr(policy, name), "__func__", None) is not getattr(Policy, name)
        for name in _PLAYING_METHODS
    )
