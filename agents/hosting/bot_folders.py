"""A bot's folder, built once and lent out in private copies. The user's own is only read."""

import hashlib
import os
import shutil
import stat
import tempfile
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ...rules.core import MAX_PLAYERS
from ...support.errors import UserError
from .bot_commands import read_commands
from .finding_programs import check_script, located
from .processes import Finished, run
from .undertaker import UNDERTAKER

BUILD_TIMEOUT = 600.0

_PREFIX = "sevens-bot-"
_BY_NAME = shutil.ignore_patterns(".git", "__pycache__", "input.txt", "move.txt", f"{_PREFIX}*")


def _left_out(folder: str, names: list[str]) -> set[str]:
    """The names not to copy. A league's folder would change the bot's digest on every run."""
    leagues = {name for name in names if os.path.exists(f"{folder}/{name}/games/ledger.json")}  # noqa: PTH110
    return _BY_NAME(folder, names) | leagues


def _remove(scratch: Path) -> None:
    shutil.rmtree(scratch, ignore_errors=True)
    UNDERTAKER.release(str(scratch))


class BotFolder:
    """A bot that is known to be able to start. Its copies go when it does, or when we end."""

    def __init__(self, origin: Path) -> None:
        self.origin = origin
        self._full_path = origin.resolve()
        self.commands = read_commands(origin)
        self._scratch = Path(tempfile.mkdtemp(prefix=_PREFIX))
        UNDERTAKER.entrust(str(self._scratch))
        weakref.finalize(self, _remove, self._scratch)
        self._built = self._copy(origin)
        self.digest = self._digest()
        """A digest of the folder's content before it is built."""
        if self.commands.build:
            self._build()
        self._command = located(self.commands.run, self._built, origin)
        check_script(self.commands.run, self._built, origin)
        if not (self._built / self.commands.files).is_dir():
            raise UserError(f"{origin} has no folder {self.commands.files}. Correct bot.toml.")
        self._idle: list[list[Path]] = [[] for _ in range(MAX_PLAYERS)]

    def __deepcopy__(self, memo: object) -> "BotFolder":
        return self

    def __reduce__(self) -> tuple[type, tuple[Path]]:
        """Another process builds copies of its own."""
        return BotFolder, (self._full_path,)

    @contextmanager
    def borrowed(self, seat: int = 0) -> Iterator[Path]:
        """A built copy that no other thread is using. One that led to an error is not reused.

        Each seat has its own, so that a bot that keeps notes never sees two hands of a deal.
        """
        try:
            copy = self._idle[seat].pop()
        except IndexError:
            copy = self._copy(self._built)
        yield copy
        self._idle[seat].append(copy)

    def start(self, copy: Path, timeout: float, *, elsewhere: bool = False) -> Finished:
        """Run the bot of one copy, in that copy or else with its paths spelt out in full."""
        program, *words = self._command
        program = program.replace(str(self._built), str(copy))
        if not elsewhere:
            return run([program, *words], copy, timeout)
        words = [str(copy / word) if os.path.exists(copy / word) else word for word in words]  # noqa: PTH110
        return run(
            [program, *words], self._scratch, timeout, {**os.environ, "CLASSPATH": str(copy)}
        )

    def _copy(self, folder: Path) -> Path:
        copy = Path(tempfile.mkdtemp(dir=self._scratch))
        try:
            shutil.copytree(
                folder, copy, ignore=_left_out, ignore_dangling_symlinks=True, dirs_exist_ok=True
            )
        except shutil.Error as error:
            file, _, cause = error.args[0][0]
            raise UserError(f"Cannot copy {file}: {cause}. Move it out of the folder.") from error
        for path in [copy, *copy.rglob("*")]:
            path.chmod(path.stat().st_mode | stat.S_IWUSR)
        return copy

    def _digest(self) -> str:
        files = {str(path.relative_to(self._built)): path for path in self._built.rglob("*")}
        files |= {word: self._built / word for word in self.commands.run}  # Even those outside it.
        digest = hashlib.sha256()
        for name, path in sorted(files.items()):
            if os.path.isfile(path):  # noqa: PTH113 - false for a word too long to be a path.
                digest.update(os.fsencode(name) + hashlib.sha256(path.read_bytes()).digest())
        return digest.hexdigest()

    def _build(self) -> None:
        command = located(self.commands.build, self._built, self.origin)
        finished = run(command, self._built, BUILD_TIMEOUT)
        if finished.status:
            cause = (
                f"it took over {BUILD_TIMEOUT:g} s" if finished.stalled else finished.complaint()
            )
            raise UserError(
                f"{self.origin} does not build ({cause or f'exit status {finished.status}'}). "
                "Run the build command of its bot.toml there to see more."
            )
