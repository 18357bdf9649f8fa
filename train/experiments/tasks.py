"""A benchmark's task: what is fixed, so that two papers' results can stand in one table."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

from annotated_types import Ge, Gt
from pydantic import ConfigDict, TypeAdapter, ValidationError, with_config

from ... import checkpoints
from ...rules.variants import RULE_OPTIONS
from ...support.errors import UserError, check_choice, check_version
from ...support.limits import GAMES
from ...support.reading import parse_json, read_text, read_toml
from ..settings import Settings, said, stated, with_defaults
from .scoring import ScoredRow

TASK_VERSION = 1
TASKS = ("contest", "inference", "passing", "exact-forced", "exact-passing", "exact-large")
SHIPPED = Path(checkpoints.__file__).with_name("tasks")
# Whatever else a task's file sets, it decides these, if only by their defaults.
_ALWAYS_FIXED = ("seconds", "steps", "players", "view", "rules", *RULE_OPTIONS, "eval_opponents")


@dataclass(frozen=True)
class Landmark:
    """A result to judge others by."""

    agent: str
    value: float


@with_config(ConfigDict(extra="forbid", allow_inf_nan=False))
@dataclass(frozen=True, kw_only=True)
class BenchTask:
    """A task's file."""

    name: str
    revision: Annotated[int, Gt(0)] = 1
    """Results of different revisions cannot be compared."""
    about: str = ""
    measure: Literal["win_rate", "nash_conv"] = "win_rate"
    """What ranks the rows: the win rate among the first opponent, or the exact NashConv."""
    games: Annotated[int, Gt(0)]
    """Among each opponent."""
    deals: Annotated[int, Ge(0)]
    """The seed of those games."""
    settings: dict[str, Any]
    """The rules, the table, the view, the budget and the opponents, as training's settings."""
    floor: Landmark | None = None
    best_known: Landmark | None = None

    @property
    def table(self) -> Settings:
        """Its settings, with the usual value for all that it leaves to the method."""
        return Settings().changed(self.settings)

    def fixing(self, method: Settings) -> Settings:
        """A method's settings, with the task's in place of any that it names too."""
        table = self.table
        fixed = {name: getattr(table, name) for name in (*_ALWAYS_FIXED, *said(table), "exact")}
        own = {name: value for name, value in said(method).items() if name not in fixed}
        return with_defaults(Settings(), {"reward": "win"} | stated(method) | fixed).changed(own)


def read_task(name: str) -> BenchTask:
    """A shipped task, or the one in a file."""
    if not name.endswith(".toml"):
        check_choice("The task", name, (*TASKS, "a .toml file"))
    path = SHIPPED / f"{name}.toml" if name in TASKS else Path(name).expanduser()
    stored = read_toml(path)
    check_version(str(path), stored.pop("version", TASK_VERSION), TASK_VERSION)
    try:
        task = TypeAdapter(BenchTask).validate_python(stored | {"name": str(Path(name))})
        GAMES.check(task.games)
        if not task.table.steps:
            raise UserError(
                "Its settings must give the budget in steps, which any machine repeats."
            )
        if task.measure == "win_rate" and not task.table.eval_opponents:
            raise UserError("Its settings must name eval_opponents, to measure a win rate among.")
    except ValidationError as error:
        problem = error.errors()[0]
        where = ".".join(map(str, problem["loc"]))
        raise UserError(
            f"{path} is not a task, as {TASKS[0]} is. {where}: {problem['msg']}."
        ) from None
    except UserError as error:
        raise UserError(f"{path}: {error}") from error
    return task


def baselines_of(task: BenchTask) -> list[ScoredRow]:
    """The rows that are shipped with a task."""
    if task.name not in TASKS:
        return []
    stored = parse_json(read_text(SHIPPED / f"{task.name}.json"))
    return TypeAdapter(list[ScoredRow]).validate_python(stored["rows"])
