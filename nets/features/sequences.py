"""A history observation as a sequence, for recurrent and attention models."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from numpy.typing import ArrayLike

from ...rules.core import MAX_PLAYERS
from ...rules.observations import END, HAND_SIZES, LAID_BY, LAID_WHEN, STANDING
from ...support.errors import UserError

if TYPE_CHECKING:
    from torch import Tensor


class Turns(NamedTuple):
    """The turns in which a card was laid, first to last. Each is [..., 52], and 0 past the end."""

    cards: Tensor
    """int64: the card."""
    seats: Tensor
    """int64: who laid it. The viewer is seat 0."""
    skipped: Tensor
    """int64: how many seats after that one laid no card. Under the contest's rules, they passed."""
    mask: Tensor
    """bool: whether there has been such a turn."""


def turns(observations: Tensor | ArrayLike) -> Turns:
    """The turns in history observations [..., size] of seats on turn, as torch tensors.

    It uses only torch's operations, so a module can call it on any device, and export to ONNX.
    """
    import torch

    seen = observations if isinstance(observations, torch.Tensor) else torch.tensor(observations)
    if seen.ndim == 0 or seen.shape[-1] not in (END, END + STANDING):
        raise UserError(
            f"Only the history view holds the turns: its observations have {END} or "
            f"{END + STANDING} numbers, and these have the shape {list(seen.shape)}."
        )
    numbers = torch.arange(52, device=seen.device)
    by_seat = torch.stack(seen[..., LAID_BY:HAND_SIZES].split(52, dim=-1), dim=-2)
    places = (seen[..., LAID_WHEN:END] * 52).round().long()
    mask = numbers < (places > 0).sum(-1, keepdim=True)
    # The cards that are not laid all go to place 0, which is then dropped.
    empty = torch.zeros_like(seen[..., :53], dtype=torch.long)
    cards = empty.scatter(-1, places, numbers.expand_as(places))[..., 1:]
    seats = by_seat.argmax(-2).gather(-1, cards) * mask
    dealt = seen[..., HAND_SIZES : HAND_SIZES + MAX_PLAYERS] + by_seat.sum(-1)
    players = (dealt > 0).sum(-1, keepdim=True).clamp(min=1)
    # After the last card comes the viewer, whose number is the padding's.
    following = torch.cat([seats[..., 1:], empty[..., :1]], dim=-1)
    return Turns(cards, seats, (following + players - seats - 1) % players * mask, mask)
