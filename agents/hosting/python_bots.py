"""Users' own Python bots: a function of one view, an object with a batched `act`, or a model."""

import inspect
import threading
from pathlib import Path
from typing import Any

import numpy as np

from ...rules.cards import ACTIONS, card_index
from ...rules.observations import OBSERVATION_SIZES
from ...rules.view_batch import Views
from ...support.compiled import Floats, Ints
from ...support.errors import UserError
from ...support.user_code import code_digest, describe, import_object
from ..agent import Agent, Fault, warn_of_fault

# Users' code need not be thread-safe, and the GIL would serialise most of it anyway.
_ONE_AT_A_TIME = threading.RLock()


class PythonBot(Agent):
    """A user's bot. What it raises, or answers wrongly, is a fault, with one warning."""

    def __init__(self, bot: Any, reference: str | None = None) -> None:
        # First, so that unpickling imports the file before it looks for the bot there.
        self._source = _Source(reference) if reference else None
        self._file = _source_file(bot)
        self.name = reference or getattr(bot, "name", getattr(bot, "__name__", type(bot).__name__))
        if inspect.isclass(bot):
            try:
                bot = bot()
            except Exception as error:
                cause = describe(error, self._file)
                raise UserError(f"Cannot create {self.name}: {cause}.") from error
        if hasattr(bot, "predict") and hasattr(bot, "observation_space"):
            bot = _Model(bot)
        if not (callable(bot) or hasattr(bot, "act")):
            raise UserError(
                f"{self.name} is not an agent. Give a name, a function from a view to a card, "
                "an object with act(views), or a MaskablePPO model."
            )
        self._bot = bot
        self._warned = False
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
            except (Exception, SystemExit) as error:
                return np.full(len(views), self._crashed(error))
        if answers is None:
            answers = [None] * len(views)
        if isinstance(answers, list | tuple):
            answers = [self._card(answer) for answer in answers]
        cards = np.asarray(answers)
        if not self._warned and cards.shape == (len(views),) and cards.dtype.kind in "iu":
            legal = views.action_masks() & (cards[:, None] == np.arange(ACTIONS))
            for card in cards[~legal.any(axis=1)][:1]:
                self._warn(f"answered {card}, which is not the index of a playable card")
        return cards

    def probabilities(self, views: Views) -> Floats | None:
        stated = self._bot.probabilities(views) if hasattr(self._bot, "probabilities") else None
        return None if stated is None else np.asarray(stated, np.float32)

    def fingerprint(self) -> str | None:
        return self._source.fingerprint if self._source else None

    def _ask(self, view: Any) -> int:
        try:
            answer = self._bot(view)
        except (Exception, SystemExit) as error:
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

    def _crashed(self, error: BaseException) -> int:
        self._warn(f"raised {describe(error, self._file)}")
        return Fault.CRASH

    def _warn(self, what: str) -> None:
        if not self._warned:
            self._warned = True
            warn_of_fault(self, what)


class _Model:
    """A Stable-Baselines3 model or policy that takes action masks. It plays greedily."""

    def __init__(self, model: Any) -> None:
        views = {(size,): view for view, size in OBSERVATION_SIZES.items()}
        takes_masks = "action_masks" in inspect.signature(model.predict).parameters
        if not (takes_masks and model.observation_space.shape in views):
            raise UserError(
                f"This {type(model).__name__} cannot play. Give a MaskablePPO model that was "
                "trained on unwrapped Sevens observations."
            )
        self._model, self._view = model, views[model.observation_space.shape]

    def act(self, views: Views) -> Any:
        seen, masks = views.observations(self._view), views.action_masks()
        return self._model.predict(seen, action_masks=masks, deterministic=True)[0]


class _Source:
    """The `file.py:name` that a bot came from. Unpickling it imports that file."""

    def __init__(self, reference: str) -> None:
        file, _, name = reference.rpartition(":")
        path = Path(file).expanduser().resolve()
        self._reference = f"{path}:{name}"
        self.fingerprint = f"python:{code_digest(path)}:{name}"

    def __setstate__(self, state: dict[str, str]) -> None:
        vars(self).update(state)
        import_object(self._reference)


def _source_file(bot: Any) -> str | None:
    code = getattr(getattr(bot, "act", bot), "__code__", None)
    return code.co_filename if code else None
