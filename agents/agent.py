"""The one interface behind training, leagues, play and export."""

import warnings
from abc import ABC, abstractmethod
from enum import IntEnum

from ..rules.view_batch import Views
from ..support.compiled import Floats, Ints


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

    def probabilities(self, views: Views) -> Floats | None:
        """float32[N, 53]: the agent's preferences, if it has more to tell than its card."""
        return None

    def fingerprint(self) -> str | None:
        """Text that is equal only for agents that play alike, whatever their names or paths.

        None if that cannot be known.
        """
        return None

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.name!r}>"


def warn_of_fault(agent: Agent, deed: str) -> None:
    """Explain an agent's first fault."""
    warnings.warn(
        f"{agent.name} {deed}. In a game, a random card is laid for each fault.", stacklevel=1
    )
