import json

import numpy as np
import pytest
import torch
from specimens import REPOSITORY, SAMPLES, real_views, untrained_policy

from sevens import nets
from sevens.agents import Policy, Views, load
from sevens.agents.choosing import greedy_slots
from sevens.agents.policy import read_policy
from sevens.agents.policy_file import write_policy
from sevens.league import match
from sevens.nets.compiled.row_sums import sum_rows
from sevens.rules import Options, UserError
from sevens.train import Settings

CARDS = np.arange(52).reshape(4, 13)


def moved(views, new_index):
    """The views with card c renamed to new_index[c]."""
    rows = views.rows.copy()
    for field in ("hand", "table", "playable", "laid", "ruled_out"):
        rows[field] = (rows[field][..., None] >> np.arange(52) & 1) @ (1 << new_index)
    rows["order"] = new_index[rows["order"]]
    return Views(rows)


@pytest.mark.parametrize("view", ["contest", "history"])
@pytest.mark.parametrize("sided", [False, True])
def test_the_symmetric_network_treats_suits_alike_and_arms_unless_sided(view, sided):
    policy, views = untrained_policy(options=Options(view=view), sided=sided), real_views(300)

    def is_symmetry(new_index):
        after = policy.probabilities(moved(views, new_index))[:, new_index]
        return np.allclose(after, policy.probabilities(views)[:, :52], atol=1e-6)

    one_suit_mirrored = np.concatenate([CARDS[0, ::-1], *CARDS[1:]])
    assert is_symmetry(CARDS[[2, 0, 3, 1]].flatten())
    assert is_symmetry(one_suit_mirrored) != sided


def test_near_ties_go_to_the_lowest_card():
    scores = np.array([[0.99995, 1, 0], [0.9998, 1, 1], [-3, -2, -1]], np.float32)
    assert greedy_slots(scores).tolist() == [0, 1, 2]


def test_a_sampling_policy_follows_its_probabilities():
    policy, rows = load("champion,sample"), real_views(50).rows
    chances = policy.probabilities(Views(rows))
    mixed = chances.max(axis=1).argmin()
    rows = rows[mixed : mixed + 1].repeat(10_000)
    rows["luck"] = np.random.default_rng(0).integers(1 << 63, size=len(rows))
    shares = np.bincount(policy.act(Views(rows)), minlength=53) / len(rows)
    assert shares == pytest.approx(chances[mixed], abs=0.02)


@pytest.mark.parametrize("name", ["champion", "champion-history"])
def test_a_policy_needs_no_more_than_its_observation(name):
    policy, views = load(name), real_views(1000)
    observations, masks = views.observations(policy.options.view), views.action_masks()
    assert (policy.predict(observations, masks) == policy.act(views)).all()
    assert policy.predict(observations[0], masks[0]) == policy.act(views)[0]


def test_the_fast_gradient_of_a_lookup_is_torchs():
    table, rows = torch.randn(5, 3, requires_grad=True), torch.tensor([[0, 0], [4, 0], [2, 1]])
    ours, theirs = (
        torch.autograd.grad(sums.square().sum(), table)[0]
        for sums in (sum_rows(table, rows), table[rows].sum(1))
    )
    assert torch.allclose(ours, theirs, atol=1e-5)


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda data: data[:-10], "damaged"),
        (lambda data: b"", "damaged"),
        (lambda data: data[:-1] + bytes([data[-1] ^ 1]), "checksum"),
        (lambda data: data.replace(rb"\"version\": 3", rb"\"version\": 4"), "Upgrade"),
        (lambda data: data.replace(rb"env_version\": 0", rb"env_version\": 1"), "Upgrade"),
        (lambda data: data.replace(rb"hidden\": [16]", rb"hidden\": [17]"), "do not fit"),
    ],
)
def test_a_damaged_or_newer_policy_file_is_refused(tmp_path, spoil, words):
    file = tmp_path / "policy.safetensors"
    write_policy(untrained_policy(), file)
    file.write_bytes(spoil(file.read_bytes()))
    with pytest.raises(UserError, match=words):
        load(file)


@pytest.mark.parametrize("name", ["symmetric", "symmetric-history", "mlp"])
def test_policy_files_of_version_1_play_as_they_did(name):
    moves = json.loads((SAMPLES / "policy-v1/moves.json").read_text())[name]
    policy = load(SAMPLES / f"policy-v1/{name}.safetensors")
    assert policy.act(real_views(100)).tolist() == moves


@pytest.mark.parametrize("name", ["champion", "champion-history"])
def test_a_champion_is_small_strong_and_beside_its_settings(name):
    champion, file = load(name), REPOSITORY / "checkpoints" / name
    assert file.with_suffix(".safetensors").stat().st_size < 2_000_000
    assert champion.options.players == (3, 4, 5, 6, 7)
    made_with = Settings(**champion.training["settings"])
    assert Settings.from_toml(file.with_suffix(".toml")) == made_with
    assert match([champion, "smarty", "smarty", "smarty"], 40_000).players[0].low > 0.27


@pytest.mark.parametrize(("name", "rules"), [("shichinarabe",) * 2, ("traced", "contest")])
def test_policy_files_of_version_2_play_as_they_did(name, rules):
    moves = json.loads((SAMPLES / "policy-v2/moves.json").read_text())[name]
    policy = load(SAMPLES / f"policy-v2/{name}.safetensors")
    assert str(policy.options.rules) == rules
    assert policy.act(real_views(100, rules=rules)).tolist() == moves


def test_a_policy_file_of_version_3_knows_its_deck_and_that_it_samples():
    policy = read_policy(SAMPLES / "policy-v3/small-deck.safetensors")
    rules = policy.options.rules
    assert (policy.sample, rules.suits, rules.ranks) == (True, 2, 7)
    moves = json.loads((SAMPLES / "policy-v3/moves.json").read_text())["small-deck"]
    assert policy.act(real_views(100, players=[3] * 40, rules=rules)).tolist() == moves
    with pytest.raises(UserError, match=r"2 suits of 7 ranks.*suits=2, ranks=7"):
        match([policy, "random", "random"], 3)
    with pytest.raises(UserError, match="4 suits of 13 ranks"):
        match(["champion", "random", "random"], 3, rules=rules)


@pytest.mark.parametrize("sample", [False, True])
def test_a_file_and_a_snapshot_keep_how_a_policy_plays(sample, tmp_path):
    policy = Policy.from_module(nets.make(width=2), sample=sample)
    file = policy.save(tmp_path / "mine.safetensors")
    assert read_policy(file).sample == policy.snapshot().sample == sample
    assert read_policy(file, sample=not sample).sample != sample


def test_saving_over_a_policy_from_elsewhere_keeps_both(tmp_path):
    write_policy(load("swift"), file := tmp_path / "best.safetensors")
    with pytest.warns(UserWarning, match="best-kept"):
        load("champion").save(file)
    assert load(tmp_path / "best-kept.safetensors").fingerprint() == load("swift").fingerprint()
    assert load(file).fingerprint() == load("champion").fingerprint()
    with pytest.raises(UserError, match="would not load"):
        load("champion").save(tmp_path / "mine.toml")


def test_saving_never_replaces_a_runs_policy(tmp_path):
    (tmp_path / "run.json").write_text("{}")
    write_policy(load("swift"), file := tmp_path / "policy.safetensors")
    with pytest.raises(UserError, match="someone's work"):
        load("champion").save(file)
    assert load(file).fingerprint() == load("swift").fingerprint()
