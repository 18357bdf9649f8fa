"""The faults that other gyms' learners have had, and that the learner learns."""

import numpy as np
import pytest
import torch
from specimens import real_views, untrained_policy

from sevens.agents import load
from sevens.agents.policy_file import write_policy
from sevens.agents.seating.loop import CALLER
from sevens.envs import sevens_v0
from sevens.league import match
from sevens.nets.features.arms import PADDING
from sevens.rules import PASS, Options, Rules, UserError
from sevens.rules.game_batch import Games
from sevens.train import Settings, train
from sevens.train.algorithms.advantages import gae_targets, paired_targets, seat_advantages
from sevens.train.algorithms.collector import collect
from sevens.train.algorithms.critic import Critic
from sevens.train.algorithms.torch_algorithm import minibatch_count
from sevens.train.learner import new_learner
from sevens.train.opponents import OpponentMix as Opponents
from sevens.train.parallel.ranks import Ranks


def self_play(players, reward="win", games=50, policy=None):
    dealt = Games.dealt(1, np.arange(games), players)
    network = (policy or untrained_policy()).network
    return collect(network, dealt, np.full((games, 7), CALLER), [], reward)


def before(rollout):
    """The game as it stood at each decision."""
    return next(rollout.positions(len(rollout.rows)))[1]


@pytest.mark.parametrize("players", [3, 7])
@pytest.mark.parametrize("reward", ["win", "cards", "pips"])
def test_without_discount_every_return_is_its_own_seats_payoff(players, reward):
    rollout = self_play(players, reward)
    targets = gae_targets(rollout, Critic(players, 8, False), gamma=1, gae_lambda=1)
    paid = rollout.payoffs[rollout.rows, before(rollout).state["turn"]]
    assert targets.returns == pytest.approx(paid, abs=1e-5)


def test_each_seat_is_paid_once_also_when_another_ends_the_game():
    rollout = self_play(4)
    seats = before(rollout).state["turn"].copy()
    no_values = np.zeros(len(seats), np.float32)
    rewards = seat_advantages(rollout.rows, seats, no_values, rollout.payoffs, 0.0, 0.0)
    totals, decided = np.zeros_like(rollout.payoffs), np.zeros(rollout.payoffs.shape, bool)
    np.add.at(totals, (rollout.rows, seats), rewards)
    decided[rollout.rows, seats] = True
    assert (totals == rollout.payoffs)[decided].all()
    assert np.count_nonzero(rewards) == decided.sum()
    assert (totals < 0).sum() > 2 * (totals > 0).sum()


def test_advantages_follow_each_seats_own_turns_in_a_worked_example():
    seats = np.array([0, 1, 2, 0, 1])
    values = np.array([0.1, 0.2, 0.3, 0.4, 0.5], np.float32)
    payoffs = np.array([[1, -0.5, -0.5]], np.float32)
    last = [-0.5 - 0.3, 1 - 0.4, -0.5 - 0.5]
    first = [0.9 * 0.4 - 0.1 + 0.9 * 0.5 * last[1], 0.9 * 0.5 - 0.2 + 0.9 * 0.5 * last[2]]
    found = seat_advantages(np.zeros(5, np.int64), seats, values, payoffs, 0.9, 0.5)
    assert found == pytest.approx(first + last)


def test_paired_advantages_are_those_of_playing_each_card_out():
    rollout, smarty = self_play(4, games=4), load("smarty")
    targets = paired_targets(rollout, [smarty], "win")
    assert 0 < len(targets.decisions) < len(rollout.rows)
    for decision, cards in enumerate(rollout.cards):
        results = []
        for card in cards[cards != PADDING]:
            game = before(rollout).single(decision)
            seat = game.turn
            game.play(card)
            while game.winner is None:
                game.play(smarty.act(Games.of([game]).views(np.array([0])))[0])
            results.append(1 if game.winner == seat else -1 / 3)
        chances = np.exp(rollout.log_probs[decision, : len(results)])
        kept = targets.advantages[targets.decisions == decision].sum(axis=0)[: len(results)]
        assert kept == pytest.approx(chances * (results - chances @ results), abs=1e-5)


@pytest.mark.parametrize("players", range(3, 8))
@pytest.mark.parametrize(("view", "reward"), [("contest", "win"), ("history", "pips")])
def test_the_collector_sees_and_is_paid_what_the_environment_gives(players, view, reward):
    rollout = self_play(players, reward, 3, untrained_policy("mlp", options=Options(view=view)))
    for row in range(3):
        env = sevens_v0.env(players=players, view=view, reward=reward, skip="forced")
        env.reset(options={"hands": rollout.games.single(row).deal})
        for decision in np.flatnonzero(rollout.rows == row):
            seen, cards = env.last()[0], rollout.cards[decision]
            assert (seen["observation"] == rollout.inputs[decision].numpy()).all()
            assert (np.flatnonzero(seen["action_mask"]) == cards[cards != PADDING]).all()
            env.step(cards[rollout.slots[decision]])
        assert all(env.terminations.values())
        assert list(env.rewards.values()) == pytest.approx(rollout.payoffs[row, :players])


def test_only_the_all_hands_critic_sees_hidden_cards():
    games = before(self_play(4))
    swapped = games.take(games.all_rows())
    hands, rows = swapped.state["hands"], games.all_rows()
    left, right = (games.state["turn"] + 1) % 4, (games.state["turn"] + 2) % 4
    hands[rows, left], hands[rows, right] = hands[rows, right], hands[rows, left]
    own, every = Critic(1, 8, False), Critic(4, 8, False)
    assert torch.equal(own.prepare(games), own.prepare(swapped))
    assert not torch.equal(every(every.prepare(games)), every(every.prepare(swapped)))


def test_a_snapshot_is_unchanged_by_an_update(tiny):
    learner = new_learner(tiny.changed({"opponents": ["self", "pool"]}))
    before = learner.policy.fingerprint()
    learner.update()
    assert learner.opponents.pool[0].policy.fingerprint() == before != learner.policy.fingerprint()


def test_the_pool_is_bounded_and_favours_the_snapshots_that_win(tiny):
    opponents = Opponents(tiny.changed({"opponents": "pool", "pool_size": 2}))
    for steps in range(3):
        opponents.add_snapshot(untrained_policy(), steps)
    opponents.record(np.array([[600.0, 400.0], [400.0, 600.0]]))
    assert [snapshot.steps for snapshot in opponents.pool] == [1, 2]
    assert opponents.pool[0].rating > 0 > opponents.pool[1].rating
    rng = np.random.default_rng(0)
    assert 0.75 < np.mean([opponents.draw(1, rng).snapshot == 0 for _ in range(300)]) < 0.9


def test_a_strong_snapshot_is_rated_above_an_untrained_learner(tiny):
    learner = new_learner(tiny.changed({"opponents": ["pool", "self"], "pool_size": 1}))
    learner.opponents.add_snapshot(load("champion"), 0)
    learner.update()
    assert learner.opponents.pool[0].rating > 50


def test_no_minibatch_has_a_single_row():
    for decisions in range(40):
        for batch_size in (2, 3, 16):
            count = minibatch_count([decisions, 39], batch_size)
            assert decisions // count >= 2 if count else decisions < 2


@pytest.mark.parametrize("advantages", ["gae", "paired"])
def test_the_smallest_batches_leave_the_weights_finite(tiny, advantages):
    changes = {"games": 1, "batch_size": 2, "players": 7, "opponents": "smarty"}
    learner = new_learner(tiny.changed(changes | {"advantages": advantages}))
    for _ in range(40):
        learner.update()
    assert all(weight.isfinite().all() for weight in learner.policy.network.parameters())


def test_weights_that_are_not_finite_are_never_saved(tmp_path):
    policy = untrained_policy()
    policy.network.score.weight.data[0, 0] = float("nan")
    with pytest.raises(UserError, match="finite"):
        write_policy(policy, tmp_path / "policy.safetensors")
    assert not list(tmp_path.iterdir())


def test_predict_cannot_be_called_without_a_mask_or_with_an_empty_one(tiny):
    views, learner = real_views(5), new_learner(tiny)
    for model in (learner.policy.predict, lambda o, m: learner.ppo.predict(o, action_masks=m)):
        with pytest.raises(UserError, match="needs its action mask"):
            model(views.observations(), None)
        with pytest.raises(UserError, match="empty"):
            model(views.observations(), 0 * views.action_masks())


def test_training_and_loading_leave_the_global_generators_alone(tiny, tmp_path):
    def states():
        return torch.get_rng_state().tolist(), np.random.get_state()[1].tolist()

    before = states()
    train(tiny, tmp_path / "run")
    load(tmp_path / "run")
    assert states() == before


@pytest.mark.parametrize("advantages", ["gae", "paired"])
def test_a_short_run_learns_to_beat_random_players(advantages, tmp_path):
    settings = Settings(steps=100_000, games=256, batch_size=512, advantages=advantages)
    policy = train(settings.changed({"eval_opponents": []}), tmp_path / "run")
    assert match([policy, "random", "random", "random"], 4000).players[0].low > 0.45


@pytest.mark.parametrize("rules", ["contest", "shichinarabe"])
def test_a_rollouts_positions_are_those_that_the_learner_was_shown(rules):
    learner = new_learner(Settings(rules=rules, players=[3, 7], view="history", width=4))
    dealt = Games.dealt(1, np.arange(60), 5, learner.policy.options.rules)
    seats = np.tile([CALLER, 0, CALLER, 0, 0, 0, 0], (60, 1))
    rollout = collect(learner.policy.network, dealt, seats, [load("miser")], "places")
    for block, games in rollout.positions(100):
        shown = learner.policy.network.prepare(games.views(games.all_rows()))
        assert torch.equal(shown, rollout.inputs[block])
        assert (games.state["turn"] == rollout.movers[block]).all()
    passed = rollout.cards[np.arange(len(rollout.rows)), rollout.slots] == PASS
    assert passed.any() == (rules == "shichinarabe")


def test_the_critic_sees_the_passes_left_where_the_rules_count_them():
    games = Games.dealt(1, np.arange(5), 4, Rules.of("shichinarabe"))
    critic = Critic(1, 8, False, standing=True)
    before = critic(critic.prepare(games))
    games.state["passes_left"][games.all_rows(), (games.state["turn"] + 1) % 4] = 0
    assert (critic(critic.prepare(games)) != before).all()


@pytest.mark.parametrize(
    "changes",
    [{"critic": "all-hands"}, {"advantages": "paired", "opponents": ["pool", "self", "blocker"]}],
)
def test_a_short_run_learns_when_to_pass(changes, tmp_path):
    settings = Settings(
        rules="shichinarabe", steps=150_000, games=128, batch_size=512, eval_opponents="blocker"
    )
    seen = []
    train(settings.changed(changes | {"evaluations": 1}), tmp_path / "run", progress=seen.append)
    first, last = (status.win_rates["blocker"] for status in (seen[0], seen[-1]))
    assert last.low > 0.3 > first.high
    assert last.mean_place < 2.5 < first.mean_place
    assert "eval/blocker/mean_place" in (tmp_path / "run/progress.csv").read_text()
    assert 'rules = "shichinarabe"' in (tmp_path / "run/settings.toml").read_text()
    assert load(tmp_path / "run").options.reward == "places"


def test_workers_gradients_are_averaged_before_they_are_clipped(tiny):
    class WithATwin(Ranks):
        def add_up(self, array):
            if array.dtype == np.float32:
                sent.append(2 * np.linalg.norm(array))
                array *= 2
            else:
                array[1] = array[0]

    sent, learner = [], new_learner(tiny.changed({"max_grad_norm": 1e-4}))
    learner.ranks = WithATwin(rank=0, count=2)
    learner.update()
    gradient = torch.cat([weight.grad.flatten() for weight in learner.ppo.policy.parameters()])
    assert min(sent) > 1e-2
    assert gradient.norm().item() == pytest.approx(1e-4, rel=1e-2)


def test_training_reseeds_no_gpu(tiny, tmp_path, monkeypatch):
    seeds = []
    monkeypatch.setattr(torch.cuda, "manual_seed_all", seeds.append)
    train(tiny.changed({"steps": 1}), tmp_path / "run")
    assert not seeds
