"""Let Optuna tune `sevens train`, and stop the runs that fall behind.

python examples/optuna_search.py [TRIALS] [STEPS]
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import optuna

from sevens.league import match
from sevens.train import Settings, train

trials = int(sys.argv[1]) if len(sys.argv) > 1 else 12
steps = int(sys.argv[2]) if len(sys.argv) > 2 else 500_000


def win_rate(trial):
    settings = Settings(
        steps=steps,
        learning_rate=trial.suggest_float("learning_rate", 1e-4, 3e-2, log=True),
        ent_coef=trial.suggest_float("ent_coef", 0.003, 0.3, log=True),
        eval_opponents=("smarty",),
        evaluations=5,
    )

    def report(status):
        if status.win_rates and status.evaluated_at == status.steps:
            # Trials are compared at equal numbers, so count evaluations and not steps.
            reported.append(status.win_rates["smarty"].win_rate)
            trial.report(reported[-1], len(reported))
            if trial.should_prune():
                raise optuna.TrialPruned

    reported = []
    with TemporaryDirectory() as folder:
        policy = train(settings, Path(folder, "run"), progress=report)
    return match([policy, "smarty", "smarty", "smarty"], games=20_000).players[0].win_rate


study = optuna.create_study(
    direction="maximize",
    sampler=optuna.samplers.TPESampler(seed=0),
    pruner=optuna.pruners.MedianPruner(n_startup_trials=2),
)
study.optimize(win_rate, trials)
reports = sum(len(trial.intermediate_values) for trial in study.trials)
print(f"After {reports} evaluations, the best won {study.best_value:.1%}: {study.best_params}")
