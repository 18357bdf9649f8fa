"""What a league has played, kept in its folder so that it can continue or take newcomers.

`games/ledger.json` holds the settings and each agent's fingerprint; an agent's id is its place
in that list. Each `games/*.npz` holds some deals, and the faults made in them.
"""

import json
import time
import zipfile
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np

from ..agents.agent import Agent, Fault
from ..rules.core import MAX_PLAYERS
from ..support.compiled import Ints, Rows
from ..support.errors import UserError, check_version
from ..support.files import (
    atomic_writer,
    claim_folder,
    decode,
    read_bytes,
    unused_path,
    write_atomically,
)
from ..support.locks import locked
from .ratings import EMPTY
from .schedule import MAX_AGENTS
from .tables import Played

LEDGER_VERSION = 1
_SAVE_SECONDS = 2.0

# `members` is the line-up of ids for the first game; `seats` has each game's winning seat.
DEAL = np.dtype([("number", "<i8"), ("members", "<i2", MAX_PLAYERS), ("seats", "i1", MAX_PLAYERS)])


class Ledger:
    """The deals of a league. Without a folder they are kept in memory alone."""

    def __init__(self, folder: Path | None, seed: int, opening: str) -> None:
        self._file = folder and folder / "games" / "ledger.json"
        self._settings = {"seed": int(seed), "opening": opening}
        self._fingerprints: list[str | None] = []
        self._parts: list[Rows] = [np.zeros(0, DEAL)]
        self.rounds = 0
        """How many rounds the league had when it was last finished."""
        self.faults = np.zeros((MAX_AGENTS, len(Fault)), np.int64)
        with ExitStack() as stack:
            if folder and self._file:
                if not self._file.exists():
                    claim_folder(folder, "It holds no league to continue, so choose another --out.")
                stack.enter_context(locked(folder, "playing a league"))
                if self._file.exists():
                    self._read(self._file)
            self._lock = stack.pop_all()
        self._mark_saved()

    def close(self) -> None:
        """Let other processes use the folder."""
        self._lock.close()

    def enrol(self, agents: Sequence[Agent]) -> Ints:
        """Each agent's id: that of a known one with the same content, or else a new one."""
        ids: list[int] = []
        for fingerprint in (agent.fingerprint() for agent in agents):
            known = (i for i, f in enumerate(self._fingerprints) if f and f == fingerprint)
            ids.append(next((i for i in known if i not in ids), len(self._fingerprints)))
            if ids[-1] == len(self._fingerprints):
                self._fingerprints.append(fingerprint)
        if len(self._fingerprints) > MAX_AGENTS:
            raise UserError(f"A league holds at most {MAX_AGENTS} agents. Enter fewer.")
        return np.array(ids, np.int64)

    def missing(self, numbers: Ints) -> Ints:
        """Those of the deal numbers that have not been played."""
        return numbers[~np.isin(numbers, np.concatenate([part["number"] for part in self._parts]))]

    def deals(self, numbers: Ints) -> Rows:
        """The `DEAL` records of numbers that have all been played."""
        # As raw bytes, records are copied many times faster than field by field.
        stored = np.concatenate([part.view(f"V{DEAL.itemsize}") for part in self._parts]).view(DEAL)
        held = stored["number"].copy()
        order = held.argsort(kind="stable")
        return stored.take(order[held[order].searchsorted(numbers)])

    def add(self, played: Played, field: Ints) -> None:
        """Note a batch whose line-ups index the ids in `field`."""
        players = played.batch.lineups.shape[1]
        deals = np.empty(len(played.batch.deals), DEAL)
        deals["number"], deals["members"], deals["seats"] = played.batch.deals, EMPTY, EMPTY
        deals["members"][:, :players] = field[played.batch.lineups]
        deals["seats"][:, :players] = played.winning_seats
        self._parts.append(deals)
        self.faults[field] += played.faults
        if time.monotonic() > self._saved_at + _SAVE_SECONDS:
            self.save()

    def save(self) -> None:
        """Write the settings, and the deals that are not yet on the disk."""
        if not self._file:
            return
        stored = {"version": LEDGER_VERSION, **self._settings, "rounds": self.rounds}
        write_atomically(self._file, json.dumps(stored | {"agents": self._fingerprints}, indent=1))
        if unsaved := self._parts[self._saved_parts :]:
            faults = (self.faults - self._saved_faults)[: len(self._fingerprints)]
            with atomic_writer(unused_path(self._file.with_name("deals.npz"))) as file:
                np.savez(file, deals=np.concatenate(unsaved), faults=faults)
        self._mark_saved()

    def _mark_saved(self) -> None:
        self._saved_parts, self._saved_faults = len(self._parts), self.faults.copy()
        self._saved_at = time.monotonic()

    def _read(self, file: Path) -> None:
        folder = file.parents[1]
        damaged = UserError(f"{file} is damaged. Start the league again with another --out.")
        try:
            stored: dict[str, Any] = json.loads(decode(read_bytes(file)))
            version = stored.get("version")
        except (ValueError, AttributeError) as error:
            raise damaged from error
        check_version(str(file), version, LEDGER_VERSION)
        kinds = {"seed": int, "opening": str, "rounds": int, "agents": list}
        if not all(type(stored.get(key)) is kind for key, kind in kinds.items()):
            raise damaged
        for key, value in self._settings.items():
            if stored[key] != value:
                raise UserError(
                    f"The league in {folder} has --{key} {stored[key]}, not {value}. "
                    "Give that to continue it, or choose another --out."
                )
        self.rounds, self._fingerprints = stored["rounds"], stored["agents"]
        for part in sorted(file.parent.glob("*.npz")):
            self._read_part(part)

    def _read_part(self, path: Path) -> None:
        try:
            with path.open("rb") as file, np.load(file) as arrays:
                deals, faults = arrays["deals"].astype(DEAL, casting="no"), arrays["faults"]
            if deals["members"].max() >= len(self._fingerprints):
                raise ValueError("unknown agents")
            self.faults[: len(faults)] += faults
        except (zipfile.BadZipFile, EOFError, KeyError, TypeError, ValueError) as error:
            raise UserError(f"{path} is damaged. Delete it, and its games are replayed.") from error
        self._parts.append(deals)
