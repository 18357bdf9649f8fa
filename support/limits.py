"""The largest inputs that are taken. Each is well above real use; docs/limits.md lists them."""

from dataclasses import dataclass
from numbers import Integral

from .errors import UserError

MIB = 1 << 20


@dataclass(frozen=True)
class Limit:
    """The most that there may be of something."""

    what: str
    """A plural noun phrase, such as "games in a league"."""
    most: int

    def check(self, count: float, source: object = "") -> None:
        """Refuse a count that is past the limit. `source` names the file or option that gave it."""
        if count > self.most:
            given = f"{int(count):,}" if count < 10**18 else "that many"
            where = f"{source}: " if source else ""
            raise UserError(f"{where}The limit is {self.most:,} {self.what}, not {given}.")

    def count(self, name: str, value: object) -> int:
        """`value` as a whole number from 1 up to the limit. Errors call it `name`."""
        if not isinstance(value, Integral) or isinstance(value, bool) or int(value) < 1:
            raise UserError(f"{name} must be a whole number from 1 up, not {value!r}.")
        self.check(int(value))
        return int(value)


def check_memory(needed: float, what: str, cure: str) -> None:
    """Refuse work that needs more bytes than this process can get. `what` is a noun phrase."""
    if needed > (free := free_memory()):
        raise UserError(
            f"{what} would need about {needed / 1e9:,.1f} GB of memory, and {free / 1e9:,.1f} GB "
            f"is free. {cure}"
        )


def free_memory() -> int:
    """The bytes that the machine has free, or what `ulimit -v` leaves of them."""
    import psutil

    free, process = psutil.virtual_memory().available, psutil.Process()
    if hasattr(process, "rlimit") and (allowed := process.rlimit(psutil.RLIMIT_AS)[0]) > 0:
        free = min(free, max(allowed - process.memory_info().vms, 0))
    return free


GAMES = Limit("games in a match, a comparison or a measurement", 10**11)
LEAGUE_GAMES = Limit("games in a league", 500_000_000)
LEAGUE_AGENTS = Limit("agents in a league", 1024)
CONTEST_WEEKS = Limit("weeks in a contest", 10_000)
CONTEST_REPEATS = Limit("repeats of a contest", 1_000_000)
THREADS = Limit("threads, workers or jobs", 1024)
TABLES = Limit("tables in an environment", 1 << 20)
REDEALS = Limit("redeals for a move", 1_000_000)
ITERATIONS = Limit("iterations of CFR+", 10_000_000)

UPDATE_GAMES = Limit("games in a training update", 1 << 18)
WIDTH = Limit("units in a layer", 8192)
LAYERS = Limit("layers in a network", 256)
WEIGHTS = Limit("weights in a network", 100_000_000)
SWEEP_RUNS = Limit("runs in a sweep", 10_000)

NETWORK_BYTES = Limit("bytes in a policy file or an unpacked zip", 512 * MIB)
TEXT_BYTES = Limit("bytes in a TOML or JSON file", 16 * MIB)
RECORD_LENGTH = Limit("characters in a line of a record file", MIB)
NESTING = Limit("levels of nesting in TOML or JSON", 50)
