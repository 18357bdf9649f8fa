import json

import numpy as np
import pytest
from specimens import real_views, untrained_policy

from sevens.export import export
from sevens.nets.positions import every_turn
from sevens.rules import PASS, Options, Rules, UserError

onnx = pytest.importorskip("onnx")
onnxruntime = pytest.importorskip("onnxruntime")

NETWORKS = """
import torch
from torch import nn

class Convolutional(nn.Module):
    def __init__(self, size):
        super().__init__()
        self.along = nn.Conv1d(8, 4, 3, padding=1)
        self.out = nn.Sequential(nn.LayerNorm(52), nn.Dropout(), nn.GELU(), nn.Linear(52, 53))

    def forward(self, observations):
        return self.out(self.along(observations.view(-1, 8, 13)).flatten(1))

class Branching(Convolutional):
    def forward(self, observations):
        return super().forward(observations) * (1 if len(observations) < 20 else -1)

class Unwritable(Convolutional):
    def forward(self, observations):
        return super().forward(observations).cummax(1).values
"""


def session_of(policy, folder):
    [path] = export(policy, "onnx", folder)
    onnx.checker.check_model(path, full_check=True)
    return onnxruntime.InferenceSession(path)


def logits(session, views, rows=slice(None)):
    inputs = {"observation": views.observations(), "action_mask": views.action_masks() != 0}
    return session.run(["logits"], {name: array[rows] for name, array in inputs.items()})[0]


def custom(folder, name):
    (folder / "net.py").write_text(NETWORKS)
    return untrained_policy("custom", (), code=f"{folder}/net.py:{name}", class_name=name)


@pytest.mark.parametrize("name", ["champion", "sided", "relu", "tanh", "traced", "custom"])
def test_the_argmax_is_the_policys_own_card(policies, name, tmp_path):
    policy = custom(tmp_path, "Convolutional") if name == "custom" else policies(name)
    session, views = session_of(policy, tmp_path), real_views(10_000)
    found = logits(session, views)
    assert (found.argmax(axis=1) == policy.act(views)).all()
    assert ((found == found.max(axis=1, keepdims=True)).sum(axis=1) == 1).all()
    cards, scores = policy.scores(views)
    assert np.allclose(np.take_along_axis(found, cards, axis=1), scores, atol=3e-4)


def test_the_model_takes_any_batch_and_passes_when_it_must(policies, tmp_path):
    session, views = session_of(policies("champion"), tmp_path), every_turn(3, seed=1)
    ports = [(p.name, p.type, p.shape) for p in session.get_inputs() + session.get_outputs()]
    assert ports == [
        ("observation", "tensor(float)", ["N", 104]),
        ("action_mask", "tensor(bool)", ["N", 53]),
        ("logits", "tensor(float)", ["N", 53]),
    ]
    moves = policies("champion").act(views)
    assert PASS in moves
    for size in (0, 1, 2, 53, len(views)):
        assert logits(session, views, slice(size)).argmax(axis=1).tolist() == moves[:size].tolist()
    assert (logits(session, views)[views.action_masks() == 0] <= -1e9).all()


def test_the_same_policy_gives_the_same_model_with_its_author(policies, tmp_path):
    first, second = (export(policies("sided"), "onnx", tmp_path / n, author="Zoë")[0] for n in "ab")
    assert first.read_bytes() == second.read_bytes()
    assert {p.key: p.value for p in onnx.load(first).metadata_props}["author"] == "Zoë"


def test_a_model_says_enough_to_be_played_without_sevens(tmp_path):
    rules = Rules.of("shichinarabe", ranks=9)
    policy = untrained_policy("mlp", (4,), options=Options(view="history", rules=rules))
    said = session_of(policy, tmp_path).get_modelmeta().custom_metadata_map
    actions = json.loads(said["actions"])
    assert said["view"] == "history" and Rules(**json.loads(said["rules"])) == rules
    assert (len(actions), actions[19], actions[52]) == (53, "7D", "pass")

    views = every_turn(1, rules=rules)[-1:]
    [view], [seen], parts = views, views.observations("history"), {}
    for part in json.loads(said["layout"]):
        numbers, seen = np.split(seen, [np.prod(part["shape"])])
        assert part["start"] + len(numbers) + len(seen) == 912
        parts[part["name"]] = np.rint(numbers * part["scale"]).reshape(part["shape"])
    assert len(seen) == 0 and parts["laid_when"].max() == parts["laid_by"].sum() == len(view.table)
    assert [actions[card] for card in np.flatnonzero(parts["hand"])] == list(view.hand)
    assert tuple(parts["hand_sizes"][:3]) == view.hand_sizes
    assert tuple(parts["passes_left"][:3]) == view.passes_left


@pytest.mark.parametrize(
    ("name", "message"), [("Branching", "of its own moves"), ("Unwritable", "cannot be written")]
)
def test_a_network_that_does_not_survive_the_export_is_refused(name, message, tmp_path, capfd):
    with pytest.raises(UserError, match=message):
        export(custom(tmp_path, name), "onnx", tmp_path / "out")
    assert not (tmp_path / "out").exists()
    assert capfd.readouterr() == ("", "")


def test_a_users_own_network_is_refused_in_a_source_language(tmp_path):
    with pytest.raises(UserError, match="lang='onnx'"):
        export(custom(tmp_path, "Convolutional"), "cpp", tmp_path / "out")
