"""Asking an agent for its moves. This is where users' code is given views, and answers."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ..rules.cards import ACTIONS, PASS, action_index
from ..rules.variants import Rules
from ..rules.view_batch import Views
from ..support.chance import fractions
from ..support.compiled import Floats, Ints
from ..support.errors import UserError
from ..support.user_code import error_line
from .agent import Agent, Fault, needs, warn_of_fault


def ask(agent: Agent, views: Views) -> Ints:
    """int64[N]: an agent's action for each view. It may be illegal, or a `Fault`."""
    return guarded(agent, agent.act, views) if needs(agent).guard else agent.act(views)


def preferences(agent: Agent, views: Views) -> Floats | None:
    """float32[N, 53]: an agent's `probabilities`, if it states any."""
    stated = agent.probabilities(views.veiled() if needs(agent).guard else views)
    if stated is None:
        return None
    chances = np.asarray(stated)
    numbers = chances.shape == (len(views), ACTIONS) and chances.dtype.kind in "biuf"
    if not (numbers and np.isfinite(chances).all()):
        raise UserError(f"{agent.name}: probabilities() must return {ACTIONS} numbers a view.")
    return chances.astype(np.float32)


def sampled(agent: Agent, views: Views) -> Ints:
    """int64[N]: actions drawn from an agent's preferences, or its own if it states none."""
    if (chances := preferences(agent, views)) is None:
        return ask(agent, views)
    sums = (chances.clip(0) * views.action_masks()).cumsum(axis=1, dtype=np.float64)
    drawn = fractions(views.rows["luck"])[:, None] * sums[:, -1:]
    return np.where(sums[:, -1] > 0, (sums > drawn).argmax(axis=1), ask(agent, views))


def guarded(agent: Agent, act: Callable[[Views], Any], views: Views) -> Ints:
    """What a user's `act` answers. What it raises, or answers wrongly, is a fault of `agent`."""
    try:
        answers = act(views.veiled())
    except (Exception, SystemExit) as error:
        return np.full(len(views), crashed(agent, error, act))
    actions = _as_actions(agent, answers, len(views))
    if not (allowed := views.allows(actions)).all():
        first = int(allowed.argmin())
        answer = answers[first] if isinstance(answers, list | tuple) else None
        warn_of_fault(agent, _illegal_deed(answer, int(actions[first]), views.rules))
    return actions


def _illegal_deed(answer: object, action: int, rules: Rules) -> str:
    """What an agent did whose `answer` stands for an illegal `action`."""
    if isinstance(answer, str) and action != PASS:
        return f"answered {answer!r}, which is not playable"
    if action == PASS and rules.passes:
        return "passed where its view's may_pass is false"
    number = action if action >= 0 else "a negative number"
    return f"answered {number}, which is not the index of a playable card"


def crashed(agent: Agent, error: BaseException, function: object) -> Fault:
    """Report what a user's function has raised."""
    code = getattr(function, "__code__", None)
    warn_of_fault(agent, f"raised {error_line(error, code and code.co_filename)}")
    return Fault.CRASH


def _as_actions(agent: Agent, answers: Any, count: int) -> Ints:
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


def _as_action(agent: Agent, answer: object) -> int:
    if isinstance(answer, Fault):
        return answer
    try:
        # A NumPy or torch scalar gives its number.
        return action_index(answer.item() if getattr(answer, "ndim", 1) == 0 else answer)  # type: ignore[attr-defined]
    except UserError:
        warn_of_fault(agent, f"answered {answer!r}, which is not a card")
        return Fault.MISSING if answer is None else Fault.ILLEGAL
