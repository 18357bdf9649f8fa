"""An algorithm of the user's own gets all that the built-in ones get."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from specimens import REPOSITORY

from sevens.agents import load
from sevens.rules import UserError
from sevens.rules.cards import mask_of
from sevens.support.user_code import import_object
from sevens.train import Algorithm, Settings, resume, train
from sevens.train.learner import new_learner
from sevens.train.runs.folder import RunFolder

MMD = f"{REPOSITORY}/examples/mmd.py:MMD"

# It keeps every kind of state that learners do, and all of it bears on the weights.
HOARDER = """
from __future__ import annotations
import copy, random
from collections import defaultdict, deque, namedtuple
from typing import Annotated, Literal
import numpy as np, torch
from pydantic import Field
from sevens.train import Algorithm

Step = namedtuple("Step", "seen action")

class Reservoir:
    def __init__(self):
        self.returns, self.count = np.full(64, np.nan), 0

class Hoarder(Algorithm):
    heat: Annotated[float, Field(gt=0)] = 1.0
    mode: Literal["hot", "cold"] = "hot"
    sizes: list[int] = [4]
    limit: int | None = None
    games = 16
    players: list = [3, 4]
    opponents = {"self": 3, "random": 1}
    network: str = "mlp"
    helper: torch.nn.Module | None = None
    uses = ("gamma",)

    def setup(self):
        self.values, self.target = self.new_network(), self.new_network()
        self.scale = torch.zeros(1, requires_grad=True)
        self.own = torch.optim.SGD([self.scale], lr=0.1, momentum=0.9)
        self.steps, self.reservoir, self.seen = deque(maxlen=9), Reservoir(), defaultdict(int)
        self.head, self.table = self.reservoir.returns[:8], {}
        self.rng, self.squash = np.random.default_rng(0), lambda x: x.tanh()

    def play(self, batch):
        self.seen[batch.number % 2] += 1
        return self.collect(batch, lambda turns: self.values(self.tensor(turns.observations)).exp())

    def update(self, rollout, batch):
        self.steps.append(Step(self.tensor(rollout.observations[0]), rollout.actions[0]))
        self.reservoir.returns[self.reservoir.count % 64] = rollout.returns.mean()
        self.reservoir.count += 1
        self.table[rollout.observations[0].tobytes()] = np.nanmean(self.head)
        draws = self.rng.random() + random.random() + np.random.rand() + torch.rand(1).item()
        aim = np.nanmean(self.reservoir.returns) + draws + self.seen[0] * self.heat
        aim += sum(self.table.values())
        seen = torch.stack([step.seen for step in self.steps])
        others = self.values(seen) + self.target(seen).detach() + self.scale.detach()
        loss = (self.squash(self.network(seen) + others)[:, self.steps[0].action] - aim).square()
        self.descend(loss.mean())
        self.descend((self.scale - aim).square().sum(), self.own)
        if batch.number % 2:
            self.target = copy.deepcopy(self.values)
        return {"loss": loss.mean(), "mine/aim": aim}
"""


@pytest.fixture
def hoarder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "own.py").write_text(HOARDER)
    quick = {"steps": 1500, "width": 4, "eval_games": 8, "evaluations": 1, "checkpoint_seconds": 0}
    return Settings(algorithm="own.py:Hoarder", **quick)


@pytest.mark.parametrize("workers", [1, pytest.param(2, marks=pytest.mark.slow)])
def test_a_crashed_run_ends_as_an_unbroken_one_whatever_it_keeps(hoarder, workers):
    settings = replace(hoarder, workers=workers, steps=1500 * workers)
    whole = train(settings, "whole")
    with pytest.raises(ZeroDivisionError):
        train(settings, "run", progress=lambda status: 1 / (status.spent < 0.5))
    assert resume("run").fingerprint() == whole.fingerprint()
    assert RunFolder("run").read_log()[-1].keys() >= {
        "train/loss",
        "mine/aim",
        "train/learning_rate",
    }


def test_its_settings_are_given_checked_and_stored_like_any_other(sevens, hoarder):
    flags = "--algorithm own.py:Hoarder --steps 1 --eval-games 8 --gamma 0.5 --out run"
    assert sevens("train", *flags.split(), "--set", "heat=2", "--set", "sizes=8").status == 0
    stored = RunFolder("run").read_settings()
    assert (stored.heat, stored.mode, stored.sizes, stored.games) == (2, "hot", (8,), 16)
    assert (stored.players, stored.opponents) == ((3, 4), {"self": 3, "random": 1})
    text = RunFolder("run").settings.read_text()
    assert "gamma = 0.5" in text and "clip_range" not in text
    assert load("run").training["settings"]["heat"] == 2 and load("run").architecture.kind == "mlp"
    assert new_learner(stored).settings == stored != stored.changed({"heat": 3})
    assert new_learner(replace(stored, mode="cold")).algorithm.mode == "cold"
    assert "heat" not in vars(stored.changed({"algorithm": "ppo"}))
    assert sevens("train", "--resume", "run", "--set", "heat=3").refused("keeps its heat")


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("--set heat=0", "heat must be above 0"),
        ("--set heat=warm", "heat must be a number"),
        ("--set mode=hott", "Did you mean 'hot'"),
        ("--set heta=1", "Did you mean 'heat'"),
        ("--set helper=1", "Its own are: heat, mode, sizes, limit."),
        ("--set heat", "NAME=VALUE"),
        ("--ent-coef 0.1", "own.py:Hoarder does not use it"),
        ("--algorithm ppo --set heat=1", "no setting 'heat'"),
        ("--algorithm own.py:Reservoir", "subclass of sevens.train.Algorithm"),
        ("--algorithm own.py:Algorithm", "needs a method update"),
    ],
)
def test_a_wrong_setting_is_refused_before_any_work(sevens, hoarder, tmp_path, flags, words):
    own = [] if "--algorithm" in flags else ["--algorithm", hoarder.algorithm]
    assert sevens("train", *own, *flags.split(), "--out", "run").refused(words)
    assert not (tmp_path / "run").exists()


def test_a_class_is_stored_by_its_file_or_else_is_needed_again(hoarder):
    from_a_file = import_object("own.py:Hoarder")
    train(hoarder.changed({"algorithm": from_a_file, "steps": 1}), "named")
    local = type("Local", (from_a_file,), {"__module__": "__main__"})
    train(hoarder.changed({"algorithm": local, "steps": 1}), "local")
    with pytest.raises(UserError, match="Pass it again as algorithm="):
        resume("local", steps=500)
    again = resume("local", steps=500, algorithm=local)
    assert again.fingerprint() == resume("named", steps=500).fingerprint()


def algorithm_with(**methods):
    return type("Own", (Algorithm,), {"update": lambda *_: None} | methods)


@pytest.mark.parametrize(
    ("methods", "words"),
    [
        ({"__init__": lambda self: None}, "Call that method setup"),
        (
            {"__annotations__": {"policy": str}, "policy": "x"},
            "cannot have a setting called policy",
        ),
        ({"setup": lambda self: setattr(self, "rows", iter([]))}, "list_iterator in self.rows"),
        ({"setup": lambda self: setattr(self, "network", None)}, "setting network"),
        ({"update": lambda self, *_: setattr(self, "old", self.new_network())}, "only if setup"),
        ({"update": lambda self, rollout, _: {"all": rollout.returns}}, "single numbers"),
        ({"update": lambda self, _, batch: self.collect(batch)}, "only once"),
        ({"uses": ("gama",)}, "Did you mean 'gamma'"),
        ({"uses": "gamma"}, "must be a tuple"),
        ({"play": lambda self, batch: None}, "must finish its games"),
        ({"play": lambda self, b: self.collect(b, lambda t: ~t.action_masks)}, "a legal action"),
        ({"play": lambda self, b: self.collect(b, lambda t: t.seats)}, r"shape \[N, 53\]"),
    ],
)
def test_a_mistake_in_an_algorithm_is_named(tiny, tmp_path, methods, words):
    with pytest.raises(UserError, match=words):
        train(tiny.changed({"algorithm": algorithm_with(**methods), "steps": 1}), tmp_path)


def rollout_of(settings, **methods):
    kept = []
    own = algorithm_with(update=lambda self, rollout, _: kept.append((self, rollout)), **methods)
    new_learner(settings.changed({"algorithm": own})).update()
    return kept[0]


def test_a_rollout_links_each_seats_decisions_and_tells_who_held_the_cards(tiny):
    _, rollout = rollout_of(tiny.changed({"players": [3, 5], "rules": "shichinarabe"}))
    owners = list(zip(rollout.games.tolist(), rollout.seats.tolist(), strict=True))
    later = [owners[row + 1 :] for row in range(len(rollout))]
    assert rollout.following.tolist() == [
        row + 1 + later[row].index(owner) if owner in later[row] else -1
        for row, owner in enumerate(owners)
    ]
    assert ((rollout.holders == 0) == rollout.observations[:, :52]).all()
    for row in range(0, len(rollout), 50):
        game = rollout.batch.games.single(rollout.games[row])
        seat = (rollout.seats[row] + 1) % game.players
        hidden = np.flatnonzero(rollout.holders[row] == 1)
        assert mask_of(hidden.tolist()) & ~mask_of(game.deal[seat]) == 0
    assert rollout.probabilities.sum(axis=1) == pytest.approx(1, abs=1e-5)
    assert ((rollout.probabilities > 0) == rollout.action_masks).all()


def test_the_learner_acts_by_the_chances_that_it_is_given(tiny):
    def play(self, batch):
        return self.collect(batch, lambda t: torch.eye(53)[t.action_masks.argmax(axis=1)])

    algorithm, rollout = rollout_of(tiny.changed({"opponents": "smarty"}), play=play)
    assert (rollout.actions == rollout.action_masks.argmax(axis=1)).all()
    assert (rollout.probabilities.max(axis=1) == 1).all()
    values, last = algorithm.action_values(rollout), rollout.following == -1
    assert (values[~rollout.action_masks] == 0).all()
    assert (values[last, rollout.actions[last]] == rollout.returns[last]).all()


def test_mmd_nears_the_equilibrium_of_a_tiny_deck(tmp_path):
    game = {"players": 3, "suits": 2, "ranks": 4, "view": "history", "opponents": "self"}
    watching = {"exact": True, "eval_opponents": (), "evaluations": 1}
    train(Settings(algorithm=MMD, steps=6000, games=128, **game, **watching), tmp_path)
    first, *_, last = RunFolder(tmp_path).read_log()
    assert last["nash_conv"] < first["nash_conv"] / 3 and load(tmp_path).sample


def test_what_cannot_be_saved_is_refused_after_one_update(tiny, tmp_path):
    own, seen = algorithm_with(update=lambda self, *_: setattr(self, "rows", iter([]))), []
    with pytest.raises(UserError, match="cannot hold"):
        train(
            tiny.changed({"algorithm": own, "checkpoint_seconds": 99}),
            tmp_path,
            progress=seen.append,
        )
    assert [status.steps for status in seen] == [0]


def test_an_own_optimizer_and_its_scheduler_resume(tiny, tmp_path):
    def setup(self):
        self.optimizer = torch.optim.Adam(self.network.parameters(), lr=0.01)
        self.scheduler = torch.optim.lr_scheduler.ExponentialLR(self.optimizer, 0.5)

    def update(self, rollout, _):
        self.descend(self.network(self.tensor(rollout.observations)).softmax(1)[:, :26].mean())
        self.scheduler.step()

    own = algorithm_with(setup=setup, update=update)
    settings = tiny.changed({"algorithm": own, "games": 16, "steps": 1000})
    train(settings.changed({"steps": 400}), tmp_path / "run")
    resumed = resume(tmp_path / "run", algorithm=own, steps=1000)
    assert resumed.fingerprint() == train(settings, tmp_path / "whole").fingerprint()


def test_what_overrode_an_algorithms_default_is_kept_on_resume(tiny, tmp_path):
    defaults = {"reward": "cards", "final_ent_coef": 0.5}
    own = algorithm_with(__annotations__={"reward": str, "final_ent_coef": float}, **defaults)
    given = {"algorithm": own, "reward": "win", "final_ent_coef": None, "steps": 1}
    train(tiny.changed(given), tmp_path)
    resume(tmp_path, algorithm=own, steps=1500)
    stored = RunFolder(tmp_path).read_settings()
    assert (stored.reward, stored.final_ent_coef) == ("win", None)


def test_the_example_network_reads_all_that_a_small_deck_shows(tmp_path):
    net = import_object(f"{REPOSITORY}/examples/small_deck_net.py:Net")
    game = {"players": 3, "suits": 2, "ranks": 6, "view": "history", "opponents": "self"}
    algorithm, rollout = rollout_of(Settings(network=net, games=256, **game))
    shown = []
    algorithm.network.module.layers.register_forward_pre_hook(lambda _, x: shown.append(x[0]))
    algorithm.network(torch.from_numpy(rollout.observations))
    assert len(shown[0].unique(dim=0)) == len(np.unique(rollout.observations, axis=0))


SHARER = """
import collections, enum
from sevens.train import Algorithm

class Phase(enum.Enum):
    WARM, MAIN = 1, 2

class Box:
    def __init__(self, held):
        self.held = held

class Sharer(Algorithm):
    games = 16

    def setup(self):
        self.count, self.queue, self.phase = Box(0), collections.deque(), Phase.WARM
        self.reader, self.push = Box(self.count), self.queue.append

    def update(self, rollout, batch):
        assert self.reader.held.held == len(self.queue) == batch.number
        assert (self.phase is Phase.MAIN) == (batch.number > 0)
        self.count.held += 1
        self.push(1)
        self.phase = Phase.MAIN
        return {"count": self.count.held}

class Replay(collections.deque):
    pass

class Subclasser(Sharer):
    def setup(self):
        self.replay = Replay()
"""


def test_objects_that_refer_to_each_other_still_do_after_a_resume(tmp_path):
    (file := tmp_path / "sharer.py").write_text(SHARER)
    settings = Settings(algorithm=f"{file}:Sharer", steps=300, eval_games=4)
    train(settings, tmp_path / "run")
    resume(tmp_path / "run", steps=1500)
    assert max(row.get("train/count", 0) for row in RunFolder(tmp_path / "run").read_log()) > 3
    with pytest.raises(UserError, match="replay"):
        train(replace(settings, algorithm=f"{file}:Subclasser"), tmp_path / "other")
