"""The runs of a sweep or a benchmark: a folder for each row and seed."""

import hashlib
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from ...agents.agent import check_rules
from ...rules.variants import Rules
from ...support import limits
from ...support.errors import UserError, check_version
from ...support.option_advice import option
from ...support.outputs import check_empty, locked
from ...support.reading import parse_json, read_text
from ..learner import new_learner
from ..runs.folder import RunFolder
from ..settings import Settings
from .inputs import check_run, inputs_of, prepare_run
from .jobs import finish_runs, wait_until_free

Runs = dict[str, list[tuple[RunFolder, Settings]]]
"""Each row's runs, by its label."""
Report = Callable[[str], None]


def check_counts(rows: int, seeds: int, jobs: int | None) -> None:
    """Refuse more runs than can be meant."""
    limits.SWEEP_RUNS.check(rows * limits.SWEEP_RUNS.count(option("seeds"), seeds))
    if jobs is not None:
        limits.THREADS.count(option("jobs"), jobs)


def plan_runs(
    rows: Mapping[str, Settings], first_seed: int, seeds: int, rules: Rules, out: Path
) -> Runs:
    """Name the runs, and refuse a row that cannot be trained, or scored under `rules`."""
    plan, stems = Runs(), dict[str, str]()
    for label, settings in rows.items():
        learner = new_learner(settings)
        try:
            check_rules(learner.policy, rules)
        except UserError as error:
            raise UserError(
                f"{label} cannot be scored under the shared rules, {rules}. "
                "Sweep under each set of rules apart."
            ) from error
        stem = re.sub(r"[^\w.@-]+", "-", label).strip("-.")[:150]
        # Labels that differ only in punctuation or in case must not share a folder.
        if stems.setdefault(stem.lower(), label) != label:
            stem += "-" + hashlib.sha256(label.encode()).hexdigest()[:8]
        plan[label] = [
            (RunFolder(out / f"{stem}-seed-{seed}"), learner.settings.changed({"seed": seed}))
            for seed in range(first_seed, first_seed + seeds)
        ]
    return plan


@contextmanager
def holding(result: Path, version: int) -> Iterator[dict[str, Any]]:
    """Keep other commands from the folder of a result: an empty one, or one of our own making.

    Yields the earlier result, or nothing if that is missing or damaged.
    """
    out, earlier = result.parent, dict[str, Any]()
    if not (result.exists() or any(out.glob("*-seed-*/run.json"))):
        check_empty(out)
    with suppress(ValueError, TypeError):
        earlier = dict(parse_json(read_text(result)))
    check_version(str(result), earlier.get("version", version), version)
    with locked(out, "sweeping"):
        yield earlier


def train_missing(plan: Runs, jobs: int | None, report: Report) -> Runs:
    """Finish every run that is not finished, and return the rows in which none has stopped."""
    inputs = {label: inputs_of(row[0][1]) for label, row in plan.items()}
    runs = [(*run, inputs[label]) for label, row in plan.items() for run in row]
    for folder, settings, named in runs:
        if folder.settings.exists():
            wait_until_free(folder)
        check_run(folder, settings, named)
    for run in runs:
        prepare_run(*run)
    finish_runs([folder for folder, _, _ in runs if not folder.policy.exists()], jobs, report)
    whole = {label: row for label, row in plan.items() if all(f.policy.exists() for f, _ in row)}
    if plan and not whole:
        raise UserError("Every row has a run that stopped. Mend the cause, and give it again.")
    return whole
