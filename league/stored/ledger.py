"""What a league has played, kept in its folder so that it can continue or take newcomers.

`games/ledger.json` holds the settings and each agent's fingerprint, with a digest of a Python bot's
answers. An agent's id is its place in those lists. Each `games/*.npz` holds some deals, and the
faults made in them.
"""

import json
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from ...agents.agent import Agent
from ...agents.asking import Fault
from ...rules.variants import Rules
from ...support.compiled import Ints, Rows
from ...support.errors import UserError
from ...support.limits import LEAGUE_AGENTS
from ...support.option_advice import option, option_set_to
from ...support.outputs import check_empty, locked
from ...support.reading import read_versioned
from ...support.writing import unused_path, write_atomically
from ..room import Played
from .answers import answers_digest
from .deal_files import as_stored, read_deals, read_faults, write_deals

LEDGER_VERSION = 3
LEDGER_FILE = Path("games", "ledger.json")
# Deals wait in memory until they are this old, or this many.
_SAVE_SECONDS = 2.0
_SAVE_DEALS = 1 << 17


@contextmanager
def open_ledger(folder: Path | None, seed: int, rules: Rules) -> Iterator["Ledger"]:
    """The ledger of a folder, new or old, from which other processes are kept out meanwhile."""
    if folder is None:
        yield Ledger(None, seed, rules)
        return
    if not (folder / LEDGER_FILE).exists():
        check_empty(folder, f"It holds no league to continue, so choose another {option('out')}.")
    with locked(folder, "playing a league"):
        yield Ledger(folder / LEDGER_FILE, seed, rules)


class Ledger:
    """A league's agents, faults and stored deals. Without a file it stores no deals."""

    def __init__(self, file: Path | None, seed: int, rules: Rules) -> None:
        self._file, self._seed, self._rules = file, seed, rules
        self._fingerprints: list[str | None] = []
        self._answers: list[str | None] = []
        self._earlier_files: list[Path] = []
        self._unsaved: list[tuple[Rows, Ints]] = []
        self._saved_at = time.monotonic()
        self._faults = np.zeros((LEAGUE_AGENTS.most, len(Fault)), np.int64)
        self.rounds = 0
        """How many rounds the league had when it was last finished."""
        self.field = np.zeros(0, np.int64)
        """The ids of the agents that play now, rising."""
        if file and file.exists():
            self._read(file)

    @property
    def faults(self) -> Ints:
        """int64[field, kinds]: the faults of this run and of earlier ones."""
        return self._faults.take(self.field, axis=0)

    def enrol(self, agents: Sequence[Agent]) -> list[Agent]:
        """Make these the field, and return them in its order, whatever the order of their naming.

        Each gets the id of a known agent with the same content, or else a new one. A Python bot
        may read weights from anywhere, so it must also answer as that one did.
        """
        by_id: dict[int, Agent] = {}
        for agent in agents:
            fingerprint = agent.fingerprint()
            known = (i for i, f in enumerate(self._fingerprints) if f and f == fingerprint)
            answers = answers_digest(agent, self._rules) if self._file and fingerprint else None
            alike = (i for i in known if self._answers[i] in (answers, None))
            found = next((i for i in alike if i not in by_id), len(self._fingerprints))
            if found == len(self._fingerprints):
                self._fingerprints.append(fingerprint)
                self._answers.append(None)
            by_id[found], self._answers[found] = agent, answers
        LEAGUE_AGENTS.check(len(self._fingerprints), "Counting those that it had before")
        self.field = np.array(sorted(by_id))
        return [by_id[i] for i in sorted(by_id)]

    def earlier_deals(self) -> Iterator[Rows]:
        """The deals of earlier runs, a few at a time."""
        for path in self._earlier_files:
            yield from read_deals(path, len(self._fingerprints), self._rules)

    def add(self, played: Played) -> None:
        """Note a batch whose line-ups index the field."""
        self._faults[self.field] += played.faults
        if self._file:
            self._unsaved.append((as_stored(played, self.field, self._rules), played.faults))
            many = sum(len(deals) for deals, _ in self._unsaved) >= _SAVE_DEALS
            if many or time.monotonic() > self._saved_at + _SAVE_SECONDS:
                self.save()

    def save(self) -> None:
        """Write the deals that are not yet on the disk."""
        # Taken first: a save that is interrupted may lose its games, but none is stored twice.
        unsaved, self._unsaved = self._unsaved, []
        if self._file and unsaved:
            self._write(self._file)
            faults = np.zeros((len(self._fingerprints), len(Fault)), np.int64)
            faults[self.field] = sum(batch_faults for _, batch_faults in unsaved)
            path = unused_path(self._file.with_name("deals.npz"))
            write_deals(path, [deals for deals, _ in unsaved], faults)
        self._saved_at = time.monotonic()

    def finish(self, rounds: int) -> None:
        """Note that the league has played all of so many rounds."""
        self.rounds = rounds
        if self._file:
            self._write(self._file)

    def _write(self, file: Path) -> None:
        stored = {"version": LEDGER_VERSION, "seed": self._seed, **self._rules.to_json()}
        stored |= {"rounds": self.rounds, "agents": self._fingerprints, "answers": self._answers}
        write_atomically(file, json.dumps(stored, indent=1))

    def _read(self, file: Path) -> None:
        stored, rules = _parse(file)
        found = {"seed": stored["seed"], **rules.to_json()}
        given = {"seed": self._seed, **self._rules.to_json()}
        if other := [option_set_to(key, found[key]) for key in found if found[key] != given[key]]:
            raise UserError(
                f"The league in {file.parents[1]} was played with {' '.join(other)}. "
                f"Give that to continue it, or choose another {option('out')}."
            )
        self.rounds, self._fingerprints = stored["rounds"], stored["agents"]
        self._answers = stored["answers"]
        self._earlier_files = sorted(file.parent.glob("*.npz"))
        for path in self._earlier_files:
            faults = read_faults(path, len(self._fingerprints))
            self._faults[: len(faults)] += faults


def _parse(file: Path) -> tuple[dict[str, Any], Rules]:
    """A ledger's content. Rules that an early version does not name are the default."""
    cure = f"Start the league again with another {option('out')}."
    stored = read_versioned(file, LEDGER_VERSION, cure)
    damaged = UserError(f"{file} is damaged. {cure}")
    kinds = {"seed": int, "opening": str, "rounds": int, "agents": list}
    if not all(type(stored.get(key)) is kind for key, kind in kinds.items()):
        raise damaged
    LEAGUE_AGENTS.check(len(stored["agents"]), file)
    answers = stored.setdefault("answers", [None] * len(stored["agents"]))
    if type(answers) is not list or len(answers) != len(stored["agents"]):
        raise damaged
    try:
        return stored, Rules.from_json(stored)
    except UserError as error:
        raise damaged from error
