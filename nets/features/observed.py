"""A batch of observations, taken apart in torch's operations for the features to draw on."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor

from ...rules import observations as layout
from ...rules.bits import ARM_LENGTH, ARMS, arm_card
from ...rules.core import MAX_PLAYERS
from ...rules.variants import Rules

# [8, 7]: each arm's seven, and then its cards outwards.
_ARM_CARDS = np.array([[arm_card(arm, n) for n in range(ARM_LENGTH + 1)] for arm in range(ARMS)])
# Where each card first comes in that.
_CARD_PLACES = np.unique(_ARM_CARDS, return_index=True)[1]


class Observed:
    """The parts of observations [N, size], each worked out when it is first wanted.

    All are float32, and a truth is 0 or 1. Seats count from the viewer.
    """

    def __init__(self, observations: Tensor, view: str, rules: Rules) -> None:
        self.observations, self.rules = observations.float(), rules
        self._standing_start = layout.OBSERVATION_SIZES[view]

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
        return cards[..., self.constant(_ARM_CARDS).long()]

    @cached_property
    def hand(self) -> Tensor:
        """[N, 8, 7]"""
        return self.on_arms(self.cards(layout.HAND))

    @cached_property
    def table(self) -> Tensor:
        """[N, 8, 7]"""
        return self.on_arms(self.cards(layout.TABLE))

    @cached_property
    def deck(self) -> Tensor:
        """[8, 7]"""
        return self.constant(self.rules.deck >> _ARM_CARDS & 1)

    @cached_property
    def seats(self) -> Tensor:
        """[7]: 0 to 6."""
        return self.constant(np.arange(MAX_PLAYERS))

    @cached_property
    def sizes(self) -> Tensor:
        """[N, 7]: hand sizes."""
        if self.rules.shows_standing:
            return self._standing(0)
        sizes = self.observations[:, layout.HAND_SIZES : layout.RULED_OUT]
        return (sizes * layout.LARGEST_HAND).round()

    @cached_property
    def passes_left(self) -> Tensor:
        """[N, 7]"""
        return self._standing(1)

    @cached_property
    def places(self) -> Tensor:
        """[N, 7]"""
        return self._standing(2)

    @cached_property
    def players(self) -> Tensor:
        """[N, 1]"""
        return (self.sizes + self.places > 0).float().sum(1, keepdim=True)

    @cached_property
    def tips(self) -> Tensor:
        """[N, 8, 7]: the last card of each arm's run."""
        return self._runs - self._runs @ self.constant(np.eye(ARM_LENGTH + 1, k=-1))

    @cached_property
    def wanted(self) -> Tensor:
        """[N, 8, 7]: each arm's open card."""
        reached = self._runs @ self.constant(np.eye(ARM_LENGTH + 1, k=1))
        return (reached + self.constant(np.eye(1, ARM_LENGTH + 1)) - self._runs) * self.deck

    @cached_property
    def is_rival(self) -> Tensor:
        """[N, 7]: the other seats that still play."""
        return (self.sizes * self.seats > 0).float()

    @cached_property
    def may_hold(self) -> Tensor:
        """[N, 7, 8]: for each rival, the arms whose open card it may hold."""
        hidden = (self.wanted * (1 - self.hand))[:, None]
        possible = 1 - self.on_arms(self.by_seat(layout.RULED_OUT))
        return (hidden * possible).sum(3) * self.is_rival[:, :, None]

    @cached_property
    def legal(self) -> Tensor:
        """[N, 53]: the legal actions of a seat on turn."""
        begun = self.cards(layout.TABLE).amax(1, keepdim=True)
        opening = self.constant(self.rules.codes.opening >> np.arange(52) & 1)
        playable = (self.wanted * self.hand).flatten(1)[:, self.constant(_CARD_PLACES).long()]
        playable = playable * begun.maximum(opening)
        by_choice = begun * (self.passes_left[:, :1] > 0)
        return self.cat([playable, by_choice.maximum(1 - playable.amax(1, keepdim=True))])

    @cached_property
    def _runs(self) -> Tensor:
        """[N, 8, 7]: the cards on the table that no gap parts from their seven."""
        return ((1 - self.table).cumsum(2) == 0).float()

    def _standing(self, part: int) -> Tensor:
        if not self.rules.shows_standing:
            return self.observations[:, :MAX_PLAYERS] * 0
        start = self._standing_start + part * MAX_PLAYERS
        numbers = self.observations[:, start : start + MAX_PLAYERS]
        return (numbers * layout.STANDING_SCALES[part]).round()
