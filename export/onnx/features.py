"""The networks' features once more, from observations and in ONNX's operators.

Each is [N, members, width]. The kernels in `nets` say what the numbers mean, and every export
checks that the two agree.
"""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from ...nets.features.arms import ARM_STATES
from ...nets.features.lookup_rows import HAND_SIZES, STATES_A_SEAT
from ...nets.features.seats import MANY_PASSES, RIVALS
from ...rules import observations as layout
from ...rules.bits import ARM_LENGTH, ARMS, arm_card
from ...rules.core import MAX_PLAYERS, MIN_PLAYERS
from ...rules.variants import Rules
from .arrays import Array, joined, stacked

# [8, 7]: each arm's seven, and then its cards outwards.
_ARM_CARDS = np.array([[arm_card(arm, n) for n in range(ARM_LENGTH + 1)] for arm in range(ARMS)])
_CARDS = np.arange(52)
_SEATS = np.arange(MAX_PLAYERS)


class Observed:
    """The parts of a batch of observations, each worked out when it is first wanted."""

    def __init__(self, observations: Array, view: str, rules: Rules) -> None:
        self.observations, self._rules = observations, rules
        self._standing_start = layout.OBSERVATION_SIZES[view]

    def on_arms(self, start: int) -> Array:
        """[N, 8, 7]: the 52 numbers from `start`, for each arm's seven and cards."""
        return self.observations.take(start + _ARM_CARDS)

    def by_seat(self, start: int, cards: np.ndarray = _CARDS) -> Array:
        """[N, 7, ...]: each seat's flags for these cards."""
        return self.observations.take(start + np.add.outer(52 * _SEATS, cards))

    @cached_property
    def sizes(self) -> Array:
        """[N, 7]: hand sizes."""
        if self._rules.shows_standing:
            return self._standing(0)
        sizes = self.observations.take(layout.HAND_SIZES + _SEATS) * layout.LARGEST_HAND
        return sizes.node("Round")

    @cached_property
    def passes_left(self) -> Array:
        """[N, 7]"""
        return self._standing(1)

    @cached_property
    def places(self) -> Array:
        """[N, 7]"""
        return self._standing(2)

    @cached_property
    def players(self) -> Array:
        """[N, 1]"""
        return (self.sizes + self.places > 0).sum(1).expand()

    @cached_property
    def tips(self) -> Array:
        """[N, 8, 7]: the last card of each arm's run."""
        return self._runs - self._runs @ np.eye(ARM_LENGTH + 1, k=-1)

    @cached_property
    def wanted(self) -> Array:
        """[N, 8, 7]: each arm's open card."""
        return self._runs @ np.eye(ARM_LENGTH + 1, k=1) + np.eye(1, ARM_LENGTH + 1) - self._runs

    @cached_property
    def is_rival(self) -> Array:
        """[N, 7]: the other seats that still play."""
        return (self.sizes > 0) * (_SEATS > 0)

    @cached_property
    def may_hold(self) -> Array:
        """[N, 7, 8]: for each rival, the arms whose open card it may hold."""
        hidden = (self.wanted * (1 - self.on_arms(layout.HAND))).expand(1)
        not_ruled_out = 1 - self.by_seat(layout.RULED_OUT, _ARM_CARDS)
        return (hidden * not_ruled_out).sum(3) * self.is_rival.expand()

    @cached_property
    def ranking(self) -> Array:
        """[N, 6, 7]: for each rank among the rivals, a flag for the seat that has it."""
        rival, key = self.is_rival, self.sizes * MAX_PLAYERS + _SEATS
        ranks = ((key.expand(1) < key.expand(2)) * rival.expand(1)).sum(2)
        return ranks.expand(1).equals(np.arange(RIVALS)[:, None]) * rival.expand(1)

    def rivals(self, *more: Array) -> Array:
        """[N, 6 x 7]: for each rival by rank, its hand size and seat, then three more numbers."""
        sizes = self.sizes
        lead = (sizes - sizes.take([0])) / 2
        each = stacked([sizes / 8, 1 / sizes.at_least(1), lead, _SEATS / self.players, *more])
        return (self.ranking @ each).reshape(RIVALS * (4 + len(more)))

    @cached_property
    def _runs(self) -> Array:
        """[N, 8, 7]: the cards on the table that no gap parts from their seven."""
        laid_so_far = self.on_arms(layout.TABLE) @ np.tri(ARM_LENGTH + 1).T
        return laid_so_far.equals(np.arange(1, ARM_LENGTH + 2))

    def _standing(self, part: int) -> Array:
        if not self._rules.shows_standing:
            return self.sizes * 0
        numbers = self.observations.take(self._standing_start + part * MAX_PLAYERS + _SEATS)
        return (numbers * layout.STANDING_SCALES[part]).node("Round")


def _arm_states(seen: Observed) -> Array:
    held, to_lay = seen.on_arms(layout.HAND), 1 - seen.on_arms(layout.TABLE)
    packed, marker = held.take([0]) * 0, held.array(1)
    for distance in range(ARM_LENGTH, 0, -1):
        counts = to_lay.take([distance])
        packed, marker = packed + counts * (packed + held.take([distance])), marker * (counts + 1)
    closed = to_lay.take([0])
    return packed + closed * (128 + 64 * held.take([0])) + (1 - closed) * marker


def _standing(seen: Observed) -> Array:
    passes, size = seen.passes_left, seen.sizes.take([0])
    one_hot = passes.at_most(MANY_PASSES).expand().equals(np.arange(MANY_PASSES + 1))
    rival = seen.is_rival
    parts = [
        one_hot.take(0, axis=1),
        (one_hot * rival.expand()).sum(1),
        rival.sum(1).at_least(1).expand().equals(np.arange(1, RIVALS + 1)),
        *(size / 8, 1 / size.at_least(1), passes.take([0]) / 3),
        seen.places.equals(1).sum(1).expand(),
        seen.rivals(passes / 3, passes.equals(0), passes.equals(1)),
    ]
    return joined(parts).expand(1)


def _seats(seen: Observed) -> Array:
    follows, precedes = seen.sizes * 0 + (_SEATS == 1), seen.players.equals(_SEATS + 1)
    parts = [
        seen.players.equals(np.arange(MIN_PLAYERS, MAX_PLAYERS + 1)),
        seen.sizes.take([0]) / 8,
        seen.rivals(follows, precedes, seen.by_seat(layout.RULED_OUT).sum(2) / 3),
    ]
    return joined(parts).expand(1)


def _arm_pasts(seen: Observed) -> Array:
    when = seen.observations.take(layout.LAID_WHEN + _CARDS)
    when_on_arms = seen.on_arms(layout.LAID_WHEN)
    laid, laid_on_arms = seen.by_seat(layout.LAID_BY), seen.by_seat(layout.LAID_BY, _ARM_CARDS)
    # [N, 8, 52]: the cards that came after each arm's tip.
    since = when.expand(1) > (seen.tips * when_on_arms).sum(2).expand()
    waited, growing = since.sum(2), seen.wanted.sum(2)

    # These are [N, 7, 8]: by seat and arm.
    laid_tip, laid_seven = (laid_on_arms * seen.tips.expand(1)).sum(3), laid_on_arms.take(0)
    latest = (laid * when.expand(1)).max(2).expand().expand()
    laid_latest = (laid_on_arms * when_on_arms.expand(1).equals(latest)).sum(3)
    room = seen.may_hold * seen.sizes.expand()
    by_seat = [
        *(laid_tip, laid_seven, (laid_on_arms.sum(3) - laid_seven) / 2, laid_latest),
        room / room.sum(1).at_least(1).expand(1),
        seen.may_hold / (1 + laid @ since.transpose(0, 2, 1)),
    ]
    ranked = seen.ranking @ stacked(by_seat).reshape(MAX_PLAYERS, ARMS * len(by_seat))
    by_arm = ranked.reshape(RIVALS, ARMS, len(by_seat)).transpose(0, 2, 1, 3)
    own = [
        *(laid_tip.take(0, axis=1), laid_seven.take(0, axis=1)),
        growing * waited / (4 * seen.players),
        growing * (waited < seen.players),
    ]
    return joined([stacked(own), by_arm.reshape(ARMS, RIVALS * len(by_seat))])


def _seat_states(seen: Observed) -> Array:
    standing = seen.passes_left * (seen.sizes > 0) + seen.places * seen.sizes.equals(0)
    return (standing * HAND_SIZES + seen.sizes + (_SEATS > 0) * STATES_A_SEAT).expand(1)


def _arm_clues(seen: Observed) -> Array:
    fewest = (seen.ranking.take(0, axis=1) * seen.sizes).sum(1).expand()
    leaders = (seen.sizes.equals(fewest) * seen.is_rival).expand()
    has_laid = seen.by_seat(layout.LAID_BY, _ARM_CARDS[:, 1:]).sum(3)
    a_leader_may_hold, a_leader_laid = (
        (each * leaders).sum(1) > 0 for each in (seen.may_hold, has_laid)
    )
    return (4 * seen.may_hold.sum(1) + 2 * a_leader_may_hold + a_leader_laid).expand()


FEATURES: dict[str, Callable[[Observed], Array]] = {
    "observation": lambda seen: seen.observations.expand(1),
    "arm state": _arm_states,
    "sided arm state": lambda seen: _arm_states(seen) + np.arange(ARMS)[:, None] % 2 * ARM_STATES,
    "standing": _standing,
    "seats": _seats,
    "arm past": _arm_pasts,
    "seat state": _seat_states,
    "arm clue": _arm_clues,
}
