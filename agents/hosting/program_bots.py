"""Outside programs as players, hosted as in the contest: input.txt in, move.txt out."""

import shutil
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ...rules.cards import CARDS, PASS, card_index, indices_in
from ...rules.variants import OPENINGS, Rules
from ...rules.view_batch import Views
from ...support.compiled import Ints
from ...support.errors import UserError
from ...support.reading import read_bytes
from ..agent import Agent, Needs
from ..asking import Fault, warn_of_fault
from .bot_commands import SHELL
from .bot_folders import BotFolder
from .processes import MAX_OUTPUT, Finished
from .protocol import MAX_BYTES, beyond_protocol, format_input, packed_lines

# The statuses of a shell that finds a program not executable, or missing.
_CANNOT_START = (126, 127)


@dataclass(frozen=True)
class Answer:
    """What came of starting a bot once."""

    card: int
    """A playable card's index, or a `Fault`."""
    trouble: str = ""
    """What the bot did, if it was a fault."""
    seconds: float = 0.0


class ProgramBot(Agent):
    """A folder with a bot.toml or an executable `bot`. It runs unsandboxed, as the user."""

    asked_when_forced = True

    def __init__(self, folder: Path, move_timeout: float) -> None:
        if not move_timeout > 0:
            raise UserError(f"The move timeout must be above 0 seconds, not {move_timeout:g}.")
        self.name = str(folder)
        self.move_timeout = move_timeout
        self.folder = BotFolder(folder)
        if self.folder.commands.run[:2] == SHELL:
            self._check_shell_line()

    def act(self, views: Views) -> Ints:
        self._check_rules(views.rules)
        cards = np.full(len(views), PASS, np.int64)
        positions = views.rows[["hand", "table", "playable", "seat"]].tolist()
        for i, (hand, table, playable, seat) in enumerate(positions):
            if playable and not table and playable != OPENINGS["7D"]:
                # To a bot, an empty table means that 7D opens. So the host lays any other seven.
                cards[i] = min(indices_in(playable))
            elif playable:
                answer = self.ask(format_input(hand, table), playable, seat=seat)
                cards[i] = answer.card
                if answer.trouble:
                    warn_of_fault(self, answer.trouble)
        return cards

    def fingerprint(self) -> str:
        return f"program:{self.folder.digest}:{self.move_timeout:g}"

    def _needs(self) -> Needs:
        return Needs(guard=False, batch_deals=1, wants_threads=True)

    def _check_rules(self, rules: Rules) -> None:
        if reason := beyond_protocol(rules):
            raise UserError(
                f"The program {self.name} cannot play under the rules '{rules}': {reason}. Seat it "
                "under forced play with the full deck, or write the bot as a Python function."
            )

    def ask(self, text: bytes, playable: int, *, seat: int = 0, elsewhere: bool = False) -> Answer:
        """Start the bot on one input.txt, whose playable cards are the mask `playable`.

        Its working directory is its folder, unless it is started `elsewhere`.
        """
        try:
            with self.folder.borrowed(seat) as copy:
                files = copy / self.folder.commands.files
                _remove(files / "move.txt")
                _remove(files / "input.txt")
                (files / "input.txt").write_bytes(text)
                finished = self.folder.start(copy, self.move_timeout, elsewhere=elsewhere)
                card, trouble = self._judge(finished, files / "move.txt", playable)
                return Answer(card, trouble, finished.seconds)
        except OSError as error:
            return Answer(Fault.CRASH, f"could not be started: {error.strerror}")

    def _check_shell_line(self) -> None:
        """Only running a shell line tells whether the programs that it names are there."""
        with self.folder.borrowed() as copy:
            opening = format_input(OPENINGS["7D"], 0)
            (copy / self.folder.commands.files / "input.txt").write_bytes(opening)
            finished = self.folder.start(copy, self.move_timeout)
        if finished.status in _CANNOT_START:
            raise UserError(f"{self.name} cannot start ({finished.complaint()}). Correct bot.toml.")

    def _judge(self, finished: Finished, move: Path, playable: int) -> tuple[int, str]:
        if len(finished.output) > MAX_OUTPUT:
            return Fault.FLOOD, "printed over 1 MiB"
        if finished.stalled:
            return Fault.STALL, f"took over {self.move_timeout:g} s (see --move-timeout)"
        if finished.status:
            said = f" ({line})" if (line := finished.complaint()) else ""
            return Fault.CRASH, f"ended with status {finished.status}{said}"
        try:
            written = read_bytes(move, MAX_BYTES + 1) if move.is_file() else b""
        except UserError:
            written = b""
        if len(written) > MAX_BYTES:
            return Fault.FLOOD, "wrote a move.txt of over 64 KiB"
        if not (text := " ".join(packed_lines(written)).strip()):
            return Fault.MISSING, "left no move in move.txt"
        if text not in CARDS:
            return Fault.ILLEGAL, f"answered {text[:20]!r}, which is not a card"
        if not playable >> (card := card_index(text)) & 1:
            return Fault.ILLEGAL, f"answered {text}, which is not playable"
        return card, ""


def _remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)
