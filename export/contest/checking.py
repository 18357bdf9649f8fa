"""Trying a bot as the contest would, and harder."""

import os
import statistics
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from ...agents import Agent, load
from ...agents.agent import Needs
from ...agents.asking import Fault, ask
from ...agents.hosting.bot_commands import SHELL, holds_a_bot
from ...agents.hosting.programs import Answer, ProgramBot
from ...agents.hosting.protocol import format_input, parse_input
from ...agents.loading import MOVE_TIMEOUT, AgentLike
from ...agents.policy import Policy
from ...agents.seating.loop import Seating
from ...rules.cards import CARDS, mask_of
from ...rules.core import MAX_PLAYERS
from ...rules.view_batch import Views
from ...support.compiled import Ints
from ...support.errors import UserError
from ...support.limits import TABLES
from ..positions import games_of_every_size
from .cases import LOOSE_FILES, POSITIONS, Case
from .moving import check_fits_protocol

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
    """Build a bot, and try it on set positions and in every seat of whole games.

    `folder` holds a bot.toml or an executable `bot`. `seed` deals the `games`, at tables of 3 to 7.
    `against` is an agent whose every choice the bot must repeat, such as the policy that it was
    exported from. `move_timeout` is the seconds that the bot may take over a move.
    """
    games = TABLES.count("The number of games", games)
    dealt = games_of_every_size(games, seed)
    model = None if against is None else load(against, move_timeout=move_timeout)
    if model:
        check_fits_protocol(model)
    if isinstance(model, Policy) and model.sample:
        raise UserError(
            f"No program can repeat the draws of {model.name}. Add ,greedy to its name."
        )
    bot = _Examined(ProgramBot(_bot_folder(Path(folder).expanduser()), move_timeout))

    bot.begin("standard and awkward positions", required=True)
    for case in POSITIONS:
        bot.try_case(case)
    bot.begin("moves in whole games", required=True)
    Seating(dealt, [bot], np.zeros((games, MAX_PLAYERS), np.int64)).run()
    agreement = bot.compare(model) if model else None
    if not bot.faults:
        bot.begin("loosely written files", required=False)
        for case in LOOSE_FILES:
            bot.try_case(case)
        if bot.bot.folder.commands.run[:2] != SHELL:  # A shell line's paths cannot be spelt out.
            bot.begin("another working directory", required=False)
            bot.try_case(POSITIONS[0], elsewhere=True)

    passed = not any(trial.required and trial.problems for trial in bot.trials)
    seconds = bot.seconds or [0.0]
    return BotReport(
        passed=passed,
        faults=dict(bot.faults),
        move_seconds=statistics.median(seconds),
        slowest_seconds=max(seconds),
        agreement=agreement,
        trials=bot.trials,
    )


class _Examined(Agent):
    """A bot whose every answer is noted under the current trial."""

    asked_when_forced = True

    def __init__(self, bot: ProgramBot) -> None:
        self.bot = bot
        self.trials: list[Trial] = []
        self.faults: Counter[str] = Counter()
        self.seconds: list[float] = []
        self._choices: list[tuple[bytes, int]] = []
        self._stalls = 0

    def begin(self, name: str, *, required: bool) -> None:
        self.trials.append(Trial(name, required))

    def act(self, views: Views) -> Ints:
        texts = [format_input(row["hand"], row["table"]) for row in views.rows]
        asked = zip(texts, views.rows["playable"].tolist(), strict=True)
        return np.array([self._ask(_on_one_line(text), text, cards) for text, cards in asked])

    def _needs(self) -> Needs:
        return Needs(guard=False)

    def try_case(self, case: Case, *, elsewhere: bool = False) -> None:
        self._ask(case.name, case.text, mask_of(case.playable.split()), elsewhere=elsewhere)

    def _ask(self, name: str, text: bytes, playable: int, *, elsewhere: bool = False) -> int:
        if self._stalls == _MOST_STALLS:
            return Fault.STALL
        answer, trial = self.bot.ask(text, playable, elsewhere=elsewhere), self.trials[-1]
        trial.tried += 1
        self._stalls += answer.card == Fault.STALL
        if answer.trouble:
            trial.problems.append(f"{name}: {answer.trouble}")
        if trial.required:
            self._count(answer, text, playable)
        return answer.card

    def compare(self, model: Agent) -> float | None:
        """Add a trial of the choices so far against those of `model`; return the agreement."""
        if not self._choices:
            return None
        rows = [parse_input(text).rows for text, _ in self._choices]
        cards = ask(model, Views.unchecked(np.concatenate(rows)))
        differences = [
            f"{_on_one_line(text)}: laid {CARDS[laid]}"
            + (f", not {CARDS[card]}" if card >= 0 else f", and {model.name} failed")
            for (text, laid), card in zip(self._choices, cards.tolist(), strict=True)
            if laid != card
        ]
        self.trials.append(Trial(f"agreement with {model.name}", True, len(cards), differences))
        return 1 - len(differences) / len(cards)

    def _count(self, answer: Answer, text: bytes, playable: int) -> None:
        self.seconds.append(answer.seconds)
        if answer.trouble:
            self.faults[Fault(answer.card).name.lower()] += 1
        elif playable.bit_count() > 1:
            self._choices.append((text, answer.card))


def _bot_folder(folder: Path) -> Path:
    if not folder.is_dir():
        raise UserError(f"{folder} is not a folder. Name a bot's folder; unpack a zip first.")
    if not holds_a_bot(folder):
        raise UserError(
            f"{folder} holds neither a bot.toml nor an executable 'bot'. Add a bot.toml with lines "
            'like build = "g++ -O2 -o bot bot.cpp" and run = "./bot".'
        )
    return folder


def _on_one_line(text: bytes) -> str:
    return " / ".join(text.decode().splitlines())
