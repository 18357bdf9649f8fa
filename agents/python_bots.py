"""Users' own Python bots: a function of one view, or an object with a batched `act`."""

import hashlib
import inspect
import threading
import warnings
from pathlib import Path
from typing import Any

import numpy as np

from ..rules.cards import card_index
from ..rules.compiled import Floats, Ints
from ..rules.errors import UserError
from ..rules.views import Views
from .agent import Agent, Fault
from .user_code import describe, import_object

# Users' code need not be thread-safe, and the GIL would serialise most of it anyway.
_ONE_AT_A_TIME = threading.RLock()


class PythonBot(Agent):
    """A user's bot. What it raises, or answers wrongly, is a fault, with one warning."""

    def __init__(self, bot: Any, reference: str | None = None) -> None:
        self._file = _source_file(bot)
        self.name = reference or getattr(bot, "name", getattr(bot, "__name__", type(bot).__name__))
        if inspect.isclass(bot):
            try:
                bot = bot()
            except Exception as error:
                cause = describe(error, self._file)
                raise UserError(f"Cannot create {self.name}: {cause}.") from error
        if not (callable(bot) or hasattr(bot, "act")):
            raise UserError(
                f"{self.name} is not an agent. Give a name, a function from a view to a card, "
                "or an object with act(views)."
            )
        self._bot = bot
        self._warned = False
        self._fingerprint = _digest(reference) if reference else None
        self.asked_when_forced = getattr(bot, "asked_when_forced", False)

    @classmethod
    def from_file(cls, reference: str) -> "PythonBot":
        """The bot that `file.py:name` names."""
        return cls(import_object(reference), reference)

    def act(self, views: Views) -> Ints:
        with _ONE_AT_A_TIME:
            if not hasattr(self._bot, "act"):
                return np.array([self._ask(view) for view in views], np.int64)
            try:
                answers = self._bot.act(views)
            except Exception as error:
                return np.full(len(views), self._crashed(error))
        if isinstance(answers, list | tuple):
            return np.array([self._card(answer) for answer in answers], np.int64)
        return np.asarray(answers)

    def probabilities(self, views: Views) -> Floats:
        if hasattr(self._bot, "probabilities"):
            return np.asarray(self._bot.probabilities(views), np.float32)
        return super().probabilities(views)

    def fingerprint(self) -> str | None:
        return self._fingerprint

    def _ask(self, view: Any) -> int:
        try:
            answer = self._bot(view)
        except Exception as error:
            return self._crashed(error)
        card = self._card(answer)
        if card >= 0 and card not in [playable.action for playable in view.playable]:
            self._warn(f"answered {answer!r}, which is not playable")
        return card

    def _card(self, answer: object) -> int:
        try:
            return card_index(answer)
        except UserError:
            self._warn(f"answered {answer!r}, which is not a card")
            return Fault.MISSING if answer is None else Fault.ILLEGAL

    def _crashed(self, error: Exception) -> int:
        self._warn(f"raised {describe(error, self._file)}")
        return Fault.CRASH

    def _warn(self, what: str) -> None:
        if not self._warned:
            self._warned = True
            warnings.warn(
                f"{self.name} {what}. A random card is laid for each such fault.", stacklevel=1
            )


def _source_file(bot: Any) -> str | None:
    code = getattr(getattr(bot, "act", bot), "__code__", None)
    return code.co_filename if code else None


def _digest(reference: str) -> str:
    file, _, name = reference.rpartition(":")
    return f"python:{hashlib.sha256(Path(file).expanduser().read_bytes()).hexdigest()}:{name}"
