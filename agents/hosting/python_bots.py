"""Users' own Python bots: a function of one view, or an object with a batched `act`."""

import inspect
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from ...rules.cards import ACTIONS
from ...rules.core import MAX_PLAYERS
from ...rules.options import Options
from ...rules.variants import Rules
from ...rules.view_batch import Knowledge, Views
from ...support.compiled import Flags, Floats, Ints
from ...support.errors import UserError
from ...support.user_code import Copy, code_digest, error_line, import_object
from ..agent import Agent, Needs, check_trained_under, needs
from ..asking import checked_chances, crashed, guarded
from ..sb3_models import ModelPlayer, is_model

# Users' code need not be thread-safe, and the GIL would serialise most of it anyway.
_ONE_AT_A_TIME = threading.RLock()


class PythonBot(Agent):
    """A user's bot. What it raises, or answers wrongly, is a fault, with one warning.

    A bot that we make ourselves, from a file or a class, is made once for each seat of the table.
    Whatever a copy remembers, it is then never shown two hands of one deal.
    """

    def __init__(self, bot: Any = None, *, reference: str | None = None) -> None:
        self.name = reference or getattr(bot, "name", getattr(bot, "__name__", type(bot).__name__))
        self._copies = _FileCopies(reference) if reference else _Copies(lambda _: bot, self.name)
        self.asked_when_forced = getattr(self._copies.bots[0], "asked_when_forced", False)
        stated = getattr(self._copies.bots[0], "sevens_options", None)  # An exported module's.
        self._trained = Options(**stated) if isinstance(stated, dict) else None

    def act(self, views: Views) -> Ints:
        actions = np.empty(len(views), np.int64)
        for seat, bot, its in self._shared_out(views):
            act = getattr(bot, "act", partial(self._ask_each, bot))
            with self._copies.running(seat):
                actions[its] = guarded(self, act, views[its])
        return actions

    def probabilities(self, views: Views) -> Floats | None:
        chances = np.empty((len(views), ACTIONS), np.float32)
        for seat, bot, its in self._shared_out(views):
            state, seen = getattr(bot, "probabilities", lambda _: None), views[its].veiled()
            with self._copies.running(seat):
                if (stated := state(seen)) is None:
                    return None
            chances[its] = checked_chances(self, stated, len(seen))
        return chances

    def fingerprint(self) -> str | None:
        code = self._copies.fingerprint
        own = [part.fingerprint() for part in self._parts()]
        return ":".join(filter(None, [code, *own])) if code else None

    def _shared_out(self, views: Views) -> Iterator[tuple[int, Any, Flags]]:
        """Each copy's seat, the copy, and which of the views are its."""
        copies = views.rows["seat"] % len(self._copies.bots)
        return ((n, self._copies.bots[n], copies == n) for n in sorted(set(copies.tolist())))

    def _parts(self) -> Sequence[Agent]:
        return [bot for bot in self._copies.bots[:1] if isinstance(bot, Agent)]

    def _needs(self) -> Needs:
        own = next(map(needs, self._parts()), Needs())
        if self._trained:
            own = replace(own, knowledge=Knowledge.of(self._trained.view, self._trained.rules))
        return replace(own, guard=False, warm_up=False, holds_gil=True)

    def _check_rules(self, rules: Rules) -> None:
        super()._check_rules(rules)
        if self._trained:
            check_trained_under(self.name, self._trained.rules, rules)

    def _observed(
        self, observations: ArrayLike, masks: ArrayLike | None, *, work_out_masks: bool
    ) -> Views:
        observed = next((part._observed for part in self._parts()), super()._observed)
        return observed(observations, masks, work_out_masks=work_out_masks)

    def _ask_each(self, bot: Callable[..., Any], views: Views) -> list[Any]:
        answers = []
        for view in views:
            try:
                answers.append(bot(view))
            except (Exception, SystemExit) as error:
                answers.append(crashed(self, error, bot))
        return answers


class _Copies:
    """A bot for each seat, or one for them all where there is no other, or it remembers nothing."""

    fingerprint: str | None = None

    def __init__(self, source: Callable[[int], Any], name: str) -> None:
        self.bots: list[Any] = []
        for seat in range(MAX_PLAYERS):
            given = source(seat)
            with self.running(seat):
                self.bots.append(bot := _created(given, name))
            ours = isinstance(bot, ModelPlayer) or (isinstance(bot, Agent) and not needs(bot).guard)
            if ours or not (self.fingerprint or inspect.isclass(given)):
                break

    def running(self, seat: int) -> AbstractContextManager[object]:
        """What must be held while a seat's bot runs."""
        return _ONE_AT_A_TIME


class _FileCopies(_Copies):
    """Each from an import of its own. All are made now, since the files may change later."""

    def __init__(self, reference: str) -> None:
        file, _, name = reference.rpartition(":")
        path = Path(file).expanduser()
        self._reference = f"{path.resolve()}:{name}"
        self.fingerprint = f"python:{code_digest(path)}:{name}"
        self._imports = [Copy(path, seat) for seat in range(MAX_PLAYERS)]
        with _ONE_AT_A_TIME:
            super().__init__(lambda seat: import_object(reference, self._imports[seat]), reference)

    @contextmanager
    def running(self, seat: int) -> Iterator[None]:
        with _ONE_AT_A_TIME, self._imports[seat].running():
            yield

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def __reduce__(self) -> tuple[type, tuple[str]]:
        """Another process imports copies of its own."""
        return _FileCopies, (self._reference,)


def _created(bot: Any, name: str) -> Any:
    if inspect.isclass(bot):
        try:
            bot = bot()
        except Exception as error:
            code = getattr(getattr(bot, "act", bot), "__code__", None)
            cause = error_line(error, code and code.co_filename)
            raise UserError(f"Cannot create {name}: {cause}.") from error
    if is_model(bot):
        return ModelPlayer(bot)
    if not (callable(bot) or hasattr(bot, "act")):
        raise UserError(
            f"{name} is not an agent. Give a name, a function from a view to a card, "
            "an object with act(views), or a MaskablePPO model."
        )
    return bot
