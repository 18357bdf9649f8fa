"""Asking an agent for its moves. This is where users' code is given views, and answers."""

import warnings
from collections.abc import Callable
from enum import IntEnum
from typing import Any, Protocol

import numpy as np

from ..rules.cards import ACTIONS, PASS, action_index
from ..rules.view_batch import Views
from ..support.compiled import Floats, Ints
from ..support.errors import UserError
from ..support.user_code import error_line
from .choosing import sample_slots


class Fault(IntEnum):
    """What an agent answers in place of a card when it has failed. A random card is then laid."""

    ILLEGAL = -1
    MISSING = -2
    CRASH = -3
    STALL = -4
    FLOOD = -5


class RulesUntold(UserError):
    """An agent has read rules that its caller did not give. That is no fault of its own."""


class _Needs(Protocol):
    @property
    def guard(self) -> bool: ...


class Asked(Protocol):
    """As much of an `Agent` as asking takes. That class's `predict` asks too."""

    name: str

    def act(self, views: Views) -> Ints: ...
    def probabilities(self, views: Views) -> Floats | None: ...
    def _needs(self) -> _Needs: ...


def ask(agent: Asked, views: Views) -> Ints:
    """int64[N]: an agent's action for each view. It may be illegal, or a `Fault`."""
    return guarded(agent, agent.act, views) if agent._needs().guard else agent.act(views)


def preferences(agent: Asked, views: Views) -> Floats | None:
    """float32[N, 53]: an agent's `probabilities`, if it states any."""
    stated = agent.probabilities(views.veiled() if agent._needs().guard else views)
    return None if stated is None else checked_chances(agent, stated, len(views))


def checked_chances(agent: Asked, stated: Any, count: int) -> Floats:
    """What `probabilities` returned for so many views, as float32."""
    chances = np.asarray(stated)
    numbers = chances.shape == (count, ACTIONS) and chances.dtype.kind in "biuf"
    if not (numbers and np.isfinite(chances).all()):
        raise UserError(f"{agent.name}: probabilities() must return {ACTIONS} numbers a view.")
    return chances.astype(np.float32)


def sampled(agent: Asked, views: Views) -> Ints:
    """int64[N]: actions drawn from an agent's preferences, or its own if it states none."""
    if (chances := preferences(agent, views)) is None:
        return ask(agent, views)
    legal = chances.clip(0) * views.action_masks()
    sums = legal.sum(axis=1, keepdims=True)
    drawn = sample_slots(legal / np.where(sums > 0, sums, np.float32(1)), views.rows)
    return drawn if sums.all() else np.where(sums[:, 0] > 0, drawn, ask(agent, views))


def guarded(agent: Asked, act: Callable[[Views], Any], views: Views) -> Ints:
    """What a user's `act` answers. What it raises, or answers wrongly, is a fault of `agent`."""
    try:
        answers = act(views.veiled())
    except RulesUntold:
        raise
    except (Exception, SystemExit) as error:
        return np.full(len(views), crashed(agent, error, act))
    actions = _as_actions(agent, answers, len(views))
    if not (allowed := views.allows(actions)).all():
        first = int(allowed.argmin())
        answer = answers[first] if isinstance(answers, list | tuple) else None
        passes = views.rows["rules"]["passes"][first]
        warn_of_fault(agent, _illegal_deed(answer, int(actions[first]), passes))
    return actions


def _illegal_deed(answer: object, action: int, passes: int) -> str:
    """What an agent did whose `answer` stands for an illegal `action`."""
    if isinstance(answer, str) and action != PASS:
        return f"answered {answer!r}, which is not playable"
    if action == PASS and passes:
        return "passed where its view's may_pass is false"
    number = action if action >= 0 else "a negative number"
    return f"answered {number}, which is not the index of a playable card"


def crashed(agent: Asked, error: BaseException, function: object) -> Fault:
    """Report what a user's function has raised."""
    code = getattr(function, "__code__", None)
    warn_of_fault(agent, f"raised {error_line(error, code and code.co_filename)}")
    return Fault.CRASH


def warn_of_fault(agent: Asked, deed: str) -> None:
    """Explain an agent's fault, if it is its first."""
    if not vars(agent).get("_warned_of_fault"):
        vars(agent)["_warned_of_fault"] = True
        warnings.warn(
            f"{agent.name} {deed}. In a game, a random card is laid for each fault.", stacklevel=1
        )


def _as_actions(agent: Asked, answers: Any, count: int) -> Ints:
    if answers is None:
        answers = [None] * count
    if isinstance(answers, np.ndarray) and answers.dtype.kind in "OU" and answers.ndim == 1:
        answers = answers.tolist()
    if isinstance(answers, list | tuple):
        actions = np.array([_as_action(agent, answer) for answer in answers], np.int64)
    else:
        actions = np.asarray(answers)
    if actions.shape != (count,) or actions.dtype.kind not in "iu":
        raise UserError(
            f"{agent.name}: act() must return one card index for each of its {count} views, "
            f"but returned {actions.dtype} of shape {list(actions.shape)}."
        )
    if isinstance(answers, list | tuple):
        return actions
    # A user's negative number is illegal, and stands for no other kind of fault.
    return np.maximum(actions.astype(np.int64), Fault.ILLEGAL)


def _as_action(agent: Asked, answer: object) -> int:
    if isinstance(answer, Fault):
        return answer
    try:
        # A NumPy or torch scalar gives its number.
        return action_index(answer.item() if getattr(answer, "ndim", 1) == 0 else answer)  # type: ignore[attr-defined]
    except UserError:
        warn_of_fault(agent, f"answered {answer!r}, which is not a card")
        return Fault.MISSING if answer is None else Fault.ILLEGAL
