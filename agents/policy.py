"""A network as an agent."""

import hashlib
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import torch
from numpy.typing import ArrayLike

from ..nets.features import playable_cards
from ..nets.networks import Architecture, Network
from ..rules.cards import ACTIONS, PASS
from ..rules.decoding import observed_views
from ..rules.options import Options
from ..rules.view_batch import Views
from ..support.chance import fraction
from ..support.compiled import Floats, Ints, Rows, kernel
from ..support.errors import UserError
from .agent import Agent

# Symmetry makes exact ties common. Treating near ties as ties keeps rounding from deciding them.
TIE = 1e-4
# Rows scored at once: few enough that the activations stay in the CPU's cache.
_BLOCK = 1024


@dataclass(eq=False, repr=False)
class Policy(Agent):
    """A trained network. It plays the lowest card within `TIE` of the best score, or samples."""

    network: Network
    architecture: Architecture
    options: Options
    training: dict[str, Any] = field(default_factory=dict)
    """How it was made, for the record."""
    sample: bool = False
    name: str = "policy"

    def scores(self, views: Views) -> tuple[Ints, Floats]:
        """Each view's playable cards and their scores, both [N, 8] and padded."""
        if (views.rows["turn"] != 0).any():
            raise UserError(f"{self.name} was asked to move out of turn: its action mask is empty.")
        if self.options.view == "history" and not views.rows["players"].all():
            raise UserError(
                f"{self.name} needs the history of the game, which input.txt does not hold. "
                "Use a policy trained with --view contest."
            )
        cards = playable_cards(views.rows)
        scores = np.empty(cards.shape, np.float32)
        device = next(self.network.parameters()).device
        with torch.no_grad():
            for start in range(0, len(views), _BLOCK):
                block = slice(start, start + _BLOCK)
                inputs = self.network.prepare(Views(views.rows[block])).to(device)
                scored = self.network(inputs, torch.from_numpy(cards[block]).to(device))
                scores[block] = scored.cpu().numpy()
        return cards, scores

    def act(self, views: Views) -> Ints:
        cards, scores = self.scores(views)
        slots = sample_slots(softmax(scores), views.rows) if self.sample else greedy_slots(scores)
        return cards[np.arange(len(cards)), slots]

    def predict(self, observations: ArrayLike, action_masks: ArrayLike) -> Ints:
        """The actions for an environment's observations and masks: one of each, or a batch."""
        views = observed_views(observations, action_masks, self.options.view)
        if self.sample:
            views.rows["luck"] = np.random.default_rng().integers(1 << 63, size=len(views))
        return self.act(views).reshape(np.shape(observations)[:-1])

    def probabilities(self, views: Views) -> Floats:
        cards, scores = self.scores(views)
        probabilities = np.zeros((len(views), ACTIONS), np.float32)
        np.put_along_axis(probabilities, cards, softmax(scores), axis=1)
        probabilities[:, PASS] = cards[:, 0] == PASS
        return probabilities

    def fingerprint(self) -> str:
        digest = hashlib.sha256(repr((self.architecture, self.options.view, self.sample)).encode())
        for tensor in self.network.state_dict().values():
            digest.update(tensor.cpu().numpy().tobytes())
        return f"policy:{digest.hexdigest()}"


def softmax(scores: Floats) -> Floats:
    """Each row of scores as probabilities."""
    return torch.from_numpy(scores).softmax(dim=1).numpy()


@kernel
def greedy_slots(scores: Floats) -> Ints:
    """For each row, the first slot within `TIE` of the best score."""
    slots = np.zeros(len(scores), np.int64)
    for i in range(len(scores)):
        best = scores[i].max()
        while scores[i, slots[i]] < best - TIE:
            slots[i] += 1
    return slots


@kernel
def sample_slots(probabilities: Floats, views: Rows) -> Ints:
    """For each row, a slot drawn with the view's luck. It never has probability 0."""
    slots = np.zeros(len(views), np.int64)
    for i in range(len(views)):
        left = fraction(views[i].luck)
        for slot in range(probabilities.shape[1]):
            if probabilities[i, slot] > 0 and left >= 0:
                slots[i] = slot
            left -= probabilities[i, slot]
    return slots
