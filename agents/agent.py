"""The one interface behind training, leagues, play and export."""

from abc import ABC, abstractmethod
from enum import IntEnum

import numpy as np

from ..rules.cards import ACTIONS
from ..rules.compiled import Floats, Ints
from ..rules.views import Views


class Fault(IntEnum):
    """What an agent answers in place of a card when it has failed. A random card is then laid."""

    ILLEGAL = -1
    MISSING = -2
    CRASH = -3
    STALL = -4
    FLOOD = -5


class Agent(ABC):
    """A player. Subclass it and write `act`; it may be called from several threads at once."""

    name: str = "agent"
    """What results call it."""

    asked_when_forced: bool = False
    """Whether it is also asked when it has just one playable card, as the contest's bots are."""

    @abstractmethod
    def act(self, views: Views) -> Ints:
        """int64[N]: the index of a playable card for each view."""

    def probabilities(self, views: Views) -> Floats:
        """float32[N, 53]: the agent's preferences. By default, all on the card that it lays."""
        chosen: Floats = (self.act(views)[:, None] == np.arange(ACTIONS)).astype(np.float32)
        return chosen

    def fingerprint(self) -> str | None:
        """Text that is equal only for agents that play alike, whatever their names or paths.

        None if that cannot be known.
        """
        return None

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.name!r}>"
