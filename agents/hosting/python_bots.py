"""Users' own Python bots: a function of one view, an object with a batched `act`, or a model."""

import inspect
import threading
from pathlib import Path
from typing import Any

from ...rules.decoding import LAYOUTS
from ...rules.variants import Rules
from ...rules.view import View
from ...rules.view_batch import Knowledge, Views
from ...support.compiled import Floats, Ints
from ...support.errors import UserError
from ...support.user_code import code_digest, error_line, import_object
from ..agent import Agent, Needs
from ..asking import crashed, guarded

# Users' code need not be thread-safe, and the GIL would serialise most of it anyway.
_ONE_AT_A_TIME = threading.RLock()


class PythonBot(Agent):
    """A user's bot. What it raises, or answers wrongly, is a fault, with one warning."""

    def __init__(self, bot: Any, reference: str | None = None) -> None:
        # This must be set before `_bot`, so that unpickling imports the bot's file first.
        self._source = _Source(reference) if reference else None
        self.name = reference or getattr(bot, "name", getattr(bot, "__name__", type(bot).__name__))
        if inspect.isclass(bot):
            try:
                bot = bot()
            except Exception as error:
                cause = error_line(error, _source_file(bot))
                raise UserError(f"Cannot create {self.name}: {cause}.") from error
        if not isinstance(bot, Agent) and _is_model(bot):
            bot = _Model(bot)
        if not (callable(bot) or hasattr(bot, "act")):
            raise UserError(
                f"{self.name} is not an agent. Give a name, a function from a view to a card, "
                "an object with act(views), or a MaskablePPO model."
            )
        self._bot = bot
        self.asked_when_forced = getattr(bot, "asked_when_forced", False)

    @classmethod
    def from_file(cls, reference: str) -> "PythonBot":
        """The bot that `file.py:name` names."""
        return cls(import_object(reference), reference)

    def act(self, views: Views) -> Ints:
        with _ONE_AT_A_TIME:
            return guarded(self, getattr(self._bot, "act", self._ask_each), views)

    def probabilities(self, views: Views) -> Floats | None:
        if not hasattr(self._bot, "probabilities"):
            return None
        stated: Floats | None = self._bot.probabilities(views.veiled())
        return stated

    def fingerprint(self) -> str | None:
        return self._source.fingerprint if self._source else None

    def _needs(self) -> Needs:
        sees_past = isinstance(self._bot, _Model) and self._bot.view == "history"
        knowledge = Knowledge.PAST if sees_past else Knowledge.POSITION
        return Needs(knowledge=knowledge, guard=False, holds_gil=True)

    def _check_rules(self, rules: Rules) -> None:
        if isinstance(self._bot, _Model) and self._bot.rules.shows_standing != rules.shows_standing:
            raise UserError(
                f"{self.name} was trained on observations of another size than those of the rules "
                f"'{rules}'. Play it under the rules that it was trained under."
            )

    def _ask_each(self, views: Views) -> list[Any]:
        return [self._ask(view) for view in views]

    def _ask(self, view: View) -> Any:
        try:
            return self._bot(view)
        except (Exception, SystemExit) as error:
            return crashed(self, error, self._bot)


def _is_model(bot: Any) -> bool:
    return hasattr(bot, "predict") and hasattr(bot, "observation_space")


class _Model:
    """A Stable-Baselines3 model or policy that takes action masks. It plays greedily."""

    def __init__(self, model: Any) -> None:
        layouts = {(size,): layout for size, layout in LAYOUTS.items()}
        takes_masks = "action_masks" in inspect.signature(model.predict).parameters
        if not (takes_masks and model.observation_space.shape in layouts):
            raise UserError(
                f"This {type(model).__name__} cannot play. Give a MaskablePPO model that was "
                "trained on unwrapped Sevens observations."
            )
        self._model = model
        self.view, self.rules = layouts[model.observation_space.shape]

    def act(self, views: Views) -> Any:
        seen, masks = views.observations(self.view), views.action_masks()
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
