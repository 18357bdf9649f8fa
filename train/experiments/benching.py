"""Methods on one task, in one table beside the shipped baselines."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from ...agents import Agent, load
from ...agents.agent import check_rules, needs
from ...agents.mixture import holds_mixture
from ...agents.names import BUILT_IN, parse_name
from ...exact import check_fits
from ...rules.view_batch import Knowledge
from ...support.errors import UserError
from ...support.option_advice import option
from ...support.outputs import write_outputs
from ...support.tabular import Cells, Summary
from ...support.user_code import import_object, names_code
from ..algorithms.algorithm import Algorithm
from ..evaluation import evaluation_players, load_rivals
from ..plots.charts import Chart, Score
from ..plots.drawing import draw_scores
from ..plots.saving import save
from ..resolving import resolve
from ..settings import Settings, names_settings, rules_of
from .layout import Report, Runs, check_counts, holding, plan_runs, train_missing
from .scoring import Exam, ScoredRow, charts_of
from .tasks import BenchTask
from .typesetting import as_latex, as_markdown

BENCH_VERSION = 1
# A run ends with the update that reaches its budget, so it goes a little past.
_MOST_OF_A_BUDGET = 1.1


@dataclass(frozen=True, kw_only=True)
class BenchResult:
    """A task's rows, best first."""

    task: BenchTask
    rows: list[ScoredRow]
    failed: Sequence[str] = ()
    """The methods that are left out because a run of theirs stopped."""
    beyond_view: Sequence[str] = ()
    """The agents that see more than the task's view holds."""

    def to_json(self) -> dict[str, Any]:
        """What bench.json holds."""
        return {"version": BENCH_VERSION} | asdict(self)

    def summary(self) -> Summary:
        """The table as text."""
        rows: list[Cells] = [
            {"Method": row.name}
            | row.cells()
            | {
                "Seeds": str(len(row.runs) or ""),
                "Steps": _count(row.steps),
                "Playouts": _count(row.playouts),
                "CPU seconds": _count(row.cpu_seconds),
            }
            for row in self.rows
        ]
        task, rivals = self.task, list(self.rows[0].among)
        budget = task.table.steps or 0
        ranked = "exact NashConv" if self.rows[0].nash_conv else f"win rate among {rivals[0]}"
        notes = [
            f"Task {task.name}, revision {task.revision}, ranked by {ranked}. {task.about}".strip(),
            " ".join(f"{title}: {text}." for title, text in self._landmarks().items()),
            f"Win rates are from {task.games:,} shared games. " * bool(rivals)
            + "Intervals cover the luck of seeds and deals. Costs are the mean of a run.",
            *(f"{name} sees more than the task's view." for name in self.beyond_view),
            *(
                f"{row.name} is past the budget of {budget:,} steps. Give it fewer games an update."
                for row in self.rows
                if (row.steps or 0) > _MOST_OF_A_BUDGET * budget
            ),
            *(f"{name} is left out: a run stopped." for name in self.failed),
        ]
        return Summary(rows, list(filter(None, notes)))

    def chart(self) -> Chart[Score]:
        """The measure that ranks the rows. Only the best known win rate is near enough to draw."""
        best = None if self.rows[0].nash_conv else self.task.best_known
        chart = charts_of(self.rows, {"best known": best.value} if best else {})[0]
        lines = [f"{self.task.name}: {chart.title[0].lower()}{chart.title[1:]}"]
        lines += [f"{title}: {text}" for title, text in self._landmarks().items()]
        return replace(chart, title="\n".join(lines))

    def _landmarks(self) -> dict[str, str]:
        marks = {"Floor": self.task.floor, "Best known": self.task.best_known}
        figure = self.rows[0].figure
        return {title: f"{figure(at.value)} ({at.agent})" for title, at in marks.items() if at}


def bench(
    task: BenchTask,
    methods: Sequence[str],
    out: Path,
    *,
    seeds: int,
    jobs: int | None,
    baselines: Sequence[ScoredRow],
    report: Report,
) -> BenchResult:
    """Train what `out` does not yet hold of the settings files among `methods`, and score all."""
    if not (methods or baselines):
        raise UserError(f"{task.name} has no baselines. Name a settings file or an agent.")
    check_counts(len(methods), seeds, jobs)
    table, exact = task.table, task.measure == "nash_conv"
    if exact and methods:
        check_fits(evaluation_players(table), rules_of(table))
    plan, agents = entered(task, methods, seeds, out)
    exam = Exam(
        settings=table,
        rivals=load_rivals(table),
        games=task.games,
        seed=task.deals,
        exact=exact,
        threads=jobs,
    )
    with holding(out / "bench.json", BENCH_VERSION) as earlier:
        if earlier and earlier.get("task", {}).get("name") != task.name:
            raise UserError(f"{out} holds another task's results. Choose another {option('out')}.")
        rows = [replace(row, name=f"{row.name} (baseline)") for row in baselines]
        rows += map(exam.of_agent, agents)  # First, so that one that is refused costs no training.
        trained = train_missing(plan, jobs, report)
        for label, runs in trained.items():
            report(f"scoring {label}")
            rows.append(exam.of_runs(label, runs))
        sees = Knowledge.of("contest", rules_of(table))
        beyond = [a.name for a in agents if table.view == "contest" and needs(a).knowledge > sees]
        result = BenchResult(
            task=task,
            rows=sorted(rows, key=lambda row: row.shortfall),
            failed=[label for label in plan if label not in trained],
            beyond_view=beyond,
        )
        texts = {
            "bench.json": json.dumps(result.to_json(), indent=2) + "\n",
            "bench.md": as_markdown(result.summary()),
            "bench.tex": as_latex(result.summary()),
        }
        write_outputs(out, texts)
        save(draw_scores([result.chart()]), out / "bench.png")
    return result


def entered(
    task: BenchTask, methods: Sequence[str], seeds: int, out: Path
) -> tuple[Runs, list[Agent]]:
    """The runs of the methods that are settings files, and the agents that the others name."""
    rows, agents, rules = dict[str, Settings](), dict[str, Agent](), rules_of(task.table)
    for method in dict.fromkeys(methods):
        name = parse_name(method)
        if (label := name.label or method) in rows | agents or label.endswith("(baseline)"):
            raise UserError(f"The label {label} is taken. Give each method its own.")
        if (settings := _settings_named(name.target)) is None:
            agents[label] = load(method)
            check_rules(agents[label], rules)
        else:
            name.check_switches()
            rows[label] = task.fixing(settings)
            if settings.network == "reader" and task.table.view != "history":
                raise UserError(f"{label} reads the history, which the task {task.name} hides.")
            given = resolve(rows[label]).settings
            if given.init or given.teacher:
                raise UserError(
                    f"{label} has an init or a teacher, whose training the budget would leave out. "
                    "Train it yourself, and name its policy as an agent."
                )
    return plan_runs(rows, 0, seeds, rules, out), list(agents.values())


def _settings_named(target: str) -> Settings | None:
    """Those of a settings file, or an algorithm's defaults. None for an agent."""
    if names_code(target):
        code = import_object(target)
        learns = isinstance(code, type) and issubclass(code, Algorithm)
        return Settings(algorithm=target) if learns else None
    if target in BUILT_IN or not names_settings(target) or holds_mixture(Path(target)):
        return None
    return Settings.from_toml(target)


def _count(mean: float | None) -> str:
    return "" if mean is None else f"{mean:,.{int(0 < mean < 10)}f}"
