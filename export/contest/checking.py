"""Trying a bot as the contest would, and harder."""

import os
import statistics
import time
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from ...agents import Agent, load
from ...agents.agent import check_rules
from ...agents.asking import Fault, ask
from ...agents.hosting.bot_commands import SHELL, holds_a_bot
from ...agents.hosting.program_bots import Answer, ProgramBot
from ...agents.hosting.protocol import format_input, parse_input
from ...agents.loading import MOVE_TIMEOUT, AgentLike
from ...agents.policy import Policy
from ...nets.positions import every_turn
from ...rules.cards import PASS, action_index, action_name, mask_of
from ...rules.variants import Rules
from ...rules.view_batch import Views
from ...support.errors import UserError
from ...support.limits import Limit
from ...support.user_code import error_line, import_object
from .cases import LOOSE_FILES, POSITIONS, Case
from .moving import check_fits_protocol

_GAMES = Limit("games in the check of a bot", 10_000)
# Each stall costs a whole time limit, so a check ends early after this many.
_MOST_STALLS = 3


@dataclass
class Trial:
    """One part of a check."""

    name: str
    """What was tried, such as "moves in whole games"."""
    required: bool
    """Whether the bot must pass it. The other parts ask more than our host does."""
    tried: int = 0
    """How many moves were checked. It is 0 if the check had given up after repeated stalls."""
    problems: list[str] = field(default_factory=list)
    """A line for each move that failed: the position, and what the bot did."""


@dataclass(frozen=True)
class BotReport:
    """What `check_bot` found."""

    passed: bool
    """Whether every required trial went without a problem."""
    faults: dict[str, int]
    """The faults in the required trials, by kind."""
    move_seconds: float
    """The median time of a move."""
    slowest_seconds: float
    """The time of the slowest move. Both times are over the required trials."""
    agreement: float | None
    """The share of its choices that the agent `against` makes too. None if none was compared."""
    trials: list[Trial]
    """Each part of the check, in the order in which they ran."""


def check_bot(
    folder: str | os.PathLike[str],
    *,
    against: AgentLike | None = None,
    games: int = 5,
    seed: int = 0,
    move_timeout: float = MOVE_TIMEOUT,
) -> BotReport:
    """Build a bot, and try it on set positions and at every turn of whole games.

    `folder` holds a bot.toml, an executable `bot` or an exported module, which may also be named
    by its file. `seed` deals the `games`, at tables of 3 to 7.
    `against` is an agent whose every choice the bot must repeat, such as the policy that it was
    exported from. `move_timeout` is the seconds that the bot may take over a move.
    """
    games, exam = _GAMES.count("The number of games", games), _Examination()
    model = None if against is None else load(against, move_timeout=move_timeout)
    path = Path(os.fspath(folder).removesuffix(":play")).expanduser()
    module = path if path.suffix == ".py" or holds_a_bot(path) else path / "policy.py"
    if module.suffix == ".py" and module.is_file():
        _try_module(exam, module, model, games, seed, move_timeout)
    else:
        _try_program(exam, path, model, games, seed, move_timeout)
    return BotReport(
        passed=not any(trial.required and trial.problems for trial in exam.trials),
        faults=dict(exam.faults),
        move_seconds=statistics.median(exam.seconds or [0.0]),
        slowest_seconds=max(exam.seconds, default=0.0),
        agreement=exam.agreement,
        trials=exam.trials,
    )


@dataclass
class _Examination:
    """The trials so far."""

    trials: list[Trial] = field(default_factory=list)
    faults: Counter[str] = field(default_factory=Counter)
    seconds: list[float] = field(default_factory=list)
    agreement: float | None = None
    stalls: int = 0

    def run(
        self, name: str, answers: Iterator[tuple[str, Answer]], *, required: bool = True
    ) -> list[int]:
        """Add a trial of a bot's answers, each with its position's name. Return their actions."""
        self.trials.append(trial := Trial(name, required))
        actions = []
        while self.stalls < _MOST_STALLS and (named := next(answers, None)):
            position, answer = named
            actions.append(answer.card)
            trial.tried += 1
            self.stalls += answer.card == Fault.STALL
            trial.problems += [f"{position}: {answer.trouble}"] if answer.trouble else []
            if required:
                self.seconds.append(answer.seconds)
                self.faults.update([Fault(answer.card).name.lower()] if answer.trouble else [])
        return actions

    def compare(self, model: Agent, views: Views, actions: list[int]) -> None:
        """Add a trial of the choices among the actions in `views` against those of `model`."""
        legal = views.action_masks().sum(axis=1)
        if not (choices := [i for i, action in enumerate(actions) if action >= 0 and legal[i] > 1]):
            return
        differences = [
            f"{_described(views, i)}: chose {action_name(actions[i])}"
            + (f", not {action_name(own)}" if own >= 0 else f", and {model.name} failed")
            for i, own in zip(choices, ask(model, views[choices]).tolist(), strict=True)
            if actions[i] != own
        ]
        self.trials.append(Trial(f"agreement with {model.name}", True, len(choices), differences))
        self.agreement = 1 - len(differences) / len(choices)


def _try_program(
    exam: _Examination, folder: Path, model: Agent | None, games: int, seed: int, timeout: float
) -> None:
    if not holds_a_bot(folder) and (folder.suffix == ".onnx" or (folder / "policy.onnx").exists()):
        raise UserError("check-bot cannot try an ONNX model. Name an exported entry or module.")
    if not folder.is_dir():
        raise UserError(f"{folder} is not a folder. Name a bot's folder; unpack a zip first.")
    if not holds_a_bot(folder):
        raise UserError(
            f"{folder} holds neither a bot.toml nor an executable 'bot'. Add a bot.toml with lines "
            'like build = "g++ -O2 -o bot bot.cpp" and run = "./bot".'
        )
    if model:
        check_fits_protocol(model)
    if isinstance(model, Policy) and model.sample:
        raise UserError(f"A program cannot repeat the draws of {model.name}. Add ,greedy to it.")
    turns = every_turn(games, seed)
    played = [
        Case(_described(turns, i), format_input(row["hand"], row["table"]), " ".join(view.playable))
        for i, (row, view) in enumerate(zip(turns.rows, turns, strict=True))
        if view.playable
    ]
    bot = ProgramBot(folder, timeout)

    def answers(cases: Iterable[Case], elsewhere: bool = False) -> Iterator[tuple[str, Answer]]:
        for case in cases:
            yield case.name, bot.ask(case.text, mask_of(case.playable.split()), elsewhere=elsewhere)

    actions = exam.run("standard and awkward positions", answers(POSITIONS))
    actions += exam.run("moves in whole games", answers(played))
    if model:
        rows = [parse_input(case.text).rows for case in (*POSITIONS, *played)]
        exam.compare(model, Views.unchecked(np.concatenate(rows)), actions)
    if not exam.faults:
        exam.run("loosely written files", answers(LOOSE_FILES), required=False)
        if bot.folder.commands.run[:2] != SHELL:  # A shell line's paths cannot be spelt out.
            exam.run("another working directory", answers(POSITIONS[:1], True), required=False)


def _try_module(
    exam: _Examination, file: Path, model: Agent | None, games: int, seed: int, timeout: float
) -> None:
    play, rules = import_object(f"{file}:play"), Rules.of(import_object(f"{file}:RULES"))
    try:
        if model:
            check_rules(model, rules)
    except UserError as error:
        raise UserError(
            f"{file} is for the rules '{rules}', under which the agent to compare it with cannot "
            "play. Name the policy that it was exported from."
        ) from error
    views = every_turn(games, seed, rules)

    def answer(i: int) -> Answer:
        view, started = views[i], time.perf_counter()
        try:
            move = play(view)
        except Exception as error:  # It may have been edited.
            return Answer(Fault.CRASH, f"raised {error_line(error, str(file.resolve()))}")
        seconds = time.perf_counter() - started
        if seconds > timeout:
            return Answer(Fault.STALL, f"took over {timeout:g} s (see --move-timeout)", seconds)
        if move in view.playable or (view.may_pass and move in ("pass", PASS)):
            return Answer(action_index(move), seconds=seconds)
        return Answer(Fault.ILLEGAL, f"answered {move!r}, which is not legal", seconds)

    answers = ((_described(views, i), answer(i)) for i in range(len(views)))
    actions = exam.run("moves in whole games", answers)
    if model:
        exam.compare(model, views, actions)


def _described(views: Views, i: int) -> str:
    """A view's hand and table on one line, as input.txt has them."""
    text = format_input(views.rows["hand"][i], views.rows["table"][i])
    return " / ".join(text.decode().splitlines())
