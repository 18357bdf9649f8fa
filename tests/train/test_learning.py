"""The faults that other gyms' learners have had, and that the learner learns."""

import numpy as np
import pytest
import torch
from specimens import quick_only, real_views, untrained_policy

from sevens.agents import load
from sevens.agents.policy_file import write_policy
from sevens.agents.seating.roster import CALLER
from sevens.envs import sevens_v1
from sevens.exact import nash_conv
from sevens.league import match
from sevens.nets.actions import PADDING
from sevens.rules import PASS, Options, Rules, UserError
from sevens.rules.game_batch import Games
from sevens.train import Settings, train
from sevens.train.algorithms.batch import Batch
from sevens.train.algorithms.critic import Critic
from sevens.train.algorithms.ppo import gae_targets, paired_targets
from sevens.train.algorithms.rollout import collect, play_out, seat_advantages
from sevens.train.evaluation import WATCHING_SEED
from sevens.train.learner import new_learner
from sevens.train.opponent_mix import OpponentMix as Opponents
from sevens.train.parallel.ranks import Ranks
from sevens.train.runs.folder import RunFolder
from sevens.train.runs.rows import series
from sevens.train.sb3.insides import ActorCritic


def batch_of(games, seats=CALLER, opponents=()):
    return Batch(
        number=0,
        spent=0,
        rng=np.random.default_rng(0),
        games=games,
        seats=np.broadcast_to(seats, (len(games), 7)).copy(),
        opponents=opponents,
        seed=0,
        ranks=Ranks(),
    )


def self_play(players, reward="win", games=50, policy=None):
    policy = policy or untrained_policy()
    options = Options(view=policy.options.view, reward=reward)
    return collect(policy.network, batch_of(Games.dealt(1, np.arange(games), players)), options)


def before(rollout):
    """The game as it stood at each decision."""
    return Games(rollout.read(lambda games: games.state))


@pytest.mark.parametrize("players", [3, 7])
@pytest.mark.parametrize("reward", ["win", "cards", "pips"])
def test_without_discount_every_return_is_its_own_seats_payoff(players, reward):
    rollout = self_play(players, reward)
    targets = gae_targets(rollout, Critic(players, 8, False), gamma=1, gae_lambda=1)
    paid = rollout.payoffs[rollout.games, before(rollout).state["turn"]]
    assert targets.returns == pytest.approx(paid, abs=1e-5)


def test_each_seat_is_paid_once_also_when_another_ends_the_game():
    rollout = self_play(4)
    seats = before(rollout).state["turn"].copy()
    no_values = np.zeros(len(seats), np.float32)
    rewards = seat_advantages(rollout.games, seats, no_values, rollout.payoffs, 0.0, 0.0)
    totals, decided = np.zeros_like(rollout.payoffs), np.zeros(rollout.payoffs.shape, bool)
    np.add.at(totals, (rollout.games, seats), rewards)
    decided[rollout.games, seats] = True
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
    targets = paired_targets(rollout, play_out(rollout, [smarty]))
    assert 0 < len(targets.decisions) < len(rollout.games)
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
        env = sevens_v1.env(
            players=players, view=view, reward=reward, skip="forced", ask_every_seat=False
        )
        env.reset(options={"hands": rollout.batch.games.single(row).deal})
        for decision in np.flatnonzero(rollout.games == row):
            seen = env.last()[0]
            assert (seen["observation"] == rollout.observations[decision]).all()
            assert (seen["action_mask"] == rollout.action_masks[decision]).all()
            env.step(rollout.actions[decision])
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


def test_no_minibatch_has_a_single_row(tiny):
    for batch_size in (2, 3, 16):
        algorithm = new_learner(tiny.changed({"batch_size": batch_size})).algorithm
        with algorithm._working_on(batch_of(Games.empty(0))):
            for decisions in range(40):
                parts = list(algorithm.minibatches(decisions))
                assert all(len(part) >= 2 for part in parts)
                assert sum(map(len, parts)) == (decisions if decisions > 1 else 0)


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
    stock = ActorCritic(learner.algorithm)
    for model in (learner.policy.predict, lambda o, m: stock.predict(o, action_masks=m)):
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


@pytest.mark.parametrize("advantages", quick_only(["gae", "paired"]))
def test_a_short_run_learns_to_beat_random_players(advantages, tmp_path):
    settings = Settings(steps=100_000, games=256, batch_size=512, advantages=advantages)
    policy = train(settings.changed({"eval_opponents": []}), tmp_path / "run")
    assert match([policy, "random", "random", "random"], 4000).players[0].low > 0.45


@pytest.mark.parametrize("rules", ["contest", "shichinarabe"])
def test_a_rollouts_positions_are_those_that_the_learner_was_shown(rules):
    learner = new_learner(Settings(rules=rules, players=[3, 7], view="history", width=4))
    dealt = Games.dealt(1, np.arange(60), 5, learner.policy.options.rules)
    batch = batch_of(dealt, [CALLER, 0, CALLER, 0, 0, 0, 0], [load("miser")])
    rollout = collect(learner.policy.network, batch, learner.policy.options)
    games = before(rollout)
    shown = learner.policy.network.prepare(games.views(games.all_rows()))
    assert (shown.numpy() == rollout.inputs).all()
    assert (games.state["turn"] == rollout.seats).all()
    passed = rollout.actions == PASS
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
@pytest.mark.slow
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
    gradient = torch.cat(
        [weight.grad.flatten() for weight in ActorCritic(learner.algorithm).parameters()]
    )
    assert min(sent) > 1e-2
    assert gradient.norm().item() == pytest.approx(1e-4, rel=1e-2)


def test_training_reseeds_no_gpu(tiny, tmp_path, monkeypatch):
    seeds = []
    monkeypatch.setattr(torch.cuda, "manual_seed_all", seeds.append)
    train(tiny.changed({"steps": 1}), tmp_path / "run")
    assert not seeds


def test_alike_tables_seat_copies_of_one_opponent(tiny):
    def kinds_at_each_table(alike):
        mix = Opponents(tiny.changed({"opponents": ["smarty", "random"], "alike": alike}))
        lineups = mix.draw(400, np.random.default_rng(0))
        seats = lineups.seats_of(Games.dealt(1, np.arange(400), lineups.players))[:, :4]
        assert ((seats == CALLER).sum(axis=1) == 1).all()
        return np.mean([len(set(table)) == 2 for table in seats.tolist()])

    assert [kinds_at_each_table(a) for a in (0, 0.5, 1)] == pytest.approx(
        [0.25, 0.625, 1], abs=0.07
    )


@pytest.mark.parametrize(
    "changes",
    [
        {"sample": True, "critic": "all-hands", "view": "history"},
        {"advantages": "paired", "network": "mlp", "opening": "all", "passes": 1, "suits": 1},
        {"algorithm": "playouts", "network": "lookup", "reward": "cards"},
    ],
)
def test_a_small_deck_logs_the_exact_nash_conv_of_the_policy_as_it_is_meant_to_play(
    tiny, tmp_path, changes
):
    small = {"players": 3, "suits": 2, "ranks": 4 + 2 * ("passes" in changes), "exact": True}
    settings, seen = tiny.changed({"steps": 600, **small, **changes}), []
    train(settings, tmp_path, progress=seen.append)
    policy = load(tmp_path)
    exact = nash_conv(policy, 3, rules=policy.options.rules).nash_conv
    assert policy.sample == seen[-1].sample == ("sample" in changes)
    logged = series(RunFolder(tmp_path).read_log(), "nash_conv")
    assert len(logged) == 3 and logged[-1] == [seen[-1].nash_conv] == pytest.approx([exact])


def test_a_policy_that_is_meant_to_sample_is_evaluated_and_pooled_so(sevens, tiny_toml, tmp_path):
    flags = "--steps 1 --eval-games 2000 --opponents pool --init champion --width 64 --sample"
    assert "sampling: wins" in sevens("train", "--config", tiny_toml, *flags.split()).err
    logged = RunFolder(tmp_path / "runs/train").read_log()[0]["eval/smarty/win_rate"]
    rates = [
        match([name, *["smarty"] * 3], 2000, seed=WATCHING_SEED).players[0].win_rate
        for name in ("champion,sample", "champion")
    ]
    assert logged == rates[0] != rates[1]
    assert new_learner(Settings(sample=True, opponents="pool")).opponents.pool[0].policy.sample
