"""A batch of observations, taken apart in torch's operations for the features to draw on."""

from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor
from torch.nn import functional

from ...rules import observations as layout
from ...rules.bits import ARM_LENGTH, ARMS, arm_card
from ...rules.core import MAX_PLAYERS
from ...rules.variants import Rules

# [8, 7]: each arm's seven, and then its cards outwards.
_ARM_CARDS = np.array([[arm_card(arm, n) for n in range(ARM_LENGTH + 1)] for arm in range(ARMS)])
# Where each card first comes in that.
_CARD_PLACES = np.unique(_ARM_CARDS, return_index=True)[1]


class Observed:
    """The parts of observations [N, size]. All are float32, and a truth is 0 or 1.

    Seats count from the viewer. What an observation does not tell of them is zero.
    """

    def __init__(self, observations: Tensor, view: str, rules: Rules) -> None:
        self.observations, self.rules = observations.float(), rules
        self._arm_cards = self.constant(_ARM_CARDS).long()
        self.deck = self.constant(rules.deck >> _ARM_CARDS & 1)
        """[8, 7]"""
        self.hand, self.table = (self.on_arms(self.cards(n)) for n in (layout.HAND, layout.TABLE))
        """[N, 8, 7]"""
        runs = ((1 - self.table).cumsum(2) == 0).float()
        self.tips = runs - functional.pad(runs[:, :, 1:], (0, 1))
        """[N, 8, 7]: the last card of each arm's run."""
        self.wanted = (functional.pad(runs[:, :, :-1], (1, 0), value=1) - runs) * self.deck
        """[N, 8, 7]: each arm's open card."""

        self.seats = self.constant(np.arange(MAX_PLAYERS))
        """[7]: 0 to 6."""
        standing = [torch.zeros_like(self.observations[:, :MAX_PLAYERS])] * 3
        if rules.shows_standing:
            standing = list(self.observations[:, -layout.STANDING :].split([MAX_PLAYERS] * 3, 1))
        elif view == "history":
            standing[0] = self.observations[:, layout.HAND_SIZES : layout.RULED_OUT]
        self.sizes, self.passes_left, self.places = (
            (part * scale).round()
            for part, scale in zip(standing, layout.STANDING_SCALES, strict=True)
        )
        """[N, 7]"""
        self.players = (self.sizes + self.places > 0).float().sum(1, keepdim=True)
        """[N, 1]"""
        self.is_rival = (self.sizes * self.seats > 0).float()
        """[N, 7]: the other seats that still play."""

    def constant(self, values: ArrayLike) -> Tensor:
        """Numbers as a tensor on the observations' device."""
        return torch.as_tensor(values, dtype=torch.float32, device=self.observations.device)

    def stack(self, parts: Sequence[Tensor]) -> Tensor:
        """Numbers or truths along a new last axis, brought to one shape."""
        return torch.stack(torch.broadcast_tensors(*(part.float() for part in parts)), dim=-1)

    def cat(self, parts: Sequence[Tensor]) -> Tensor:
        """Numbers or truths, joined along their last axis."""
        return torch.cat([part.float() for part in parts], dim=-1)

    def cards(self, start: int) -> Tensor:
        """[N, 52]: the numbers from `start`."""
        return self.observations[:, start : start + 52]

    def by_seat(self, start: int) -> Tensor:
        """[N, 7, 52]: each seat's flags for the cards."""
        flags = self.observations[:, start : start + MAX_PLAYERS * 52]
        return flags.reshape(-1, MAX_PLAYERS, 52)

    def on_arms(self, cards: Tensor) -> Tensor:
        """[..., 8, 7] from [..., 52]: the numbers of each arm's seven, and its cards outwards."""
        return cards[..., self._arm_cards]

    @property
    def may_hold(self) -> Tensor:
        """[N, 7, 8]: for each rival, the arms whose open card it may hold."""
        hidden = (self.wanted * (1 - self.hand))[:, None]
        possible = 1 - self.on_arms(self.by_seat(layout.RULED_OUT))
        return (hidden * possible).sum(3) * self.is_rival[:, :, None]

    @property
    def legal(self) -> Tensor:
        """[N, 53]: the legal actions of a seat on turn."""
        begun = self.cards(layout.TABLE).amax(1, keepdim=True)
        opening = self.constant(self.rules.codes.opening >> np.arange(52) & 1)
        playable = (self.wanted * self.hand).flatten(1)[:, self.constant(_CARD_PLACES).long()]
        playable = playable * begun.maximum(opening)
        by_choice = begun * (self.passes_left[:, :1] > 0)
        return self.cat([playable, by_choice.maximum(1 - playable.amax(1, keepdim=True))])
