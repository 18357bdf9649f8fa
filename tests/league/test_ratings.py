import choix
import numpy as np
import pytest

from sevens.league.stored.ratings import rate_deals


def rate(members, winners, agents, rng=None, page=1000):
    columns = {"members": np.asarray(members), "winners": np.asarray(winners)}
    deals = np.empty(len(members), [(name, np.int16, c.shape[1:]) for name, c in columns.items()])
    deals["members"], deals["winners"] = columns.values()
    pages = [deals[first : first + page] for first in range(0, len(deals), page)]
    return rate_deals(lambda: pages, agents, rng or np.random.default_rng(0))


def luce_deals(ratings, deals, rng, repeats=1):
    """Tables of four, whose winners are drawn by the model; each counts `repeats` times."""
    members = rng.integers(len(ratings), size=(deals, 4)).astype(np.int16)
    noise = rng.gumbel(size=(deals, 4 // repeats, 4))
    seats = (np.log(10) / 400 * ratings[members][:, None] + noise).argmax(axis=2)
    return members, np.take_along_axis(members, seats, axis=1).repeat(repeats, axis=1)


def test_the_fit_agrees_with_another_library():
    members, winners = luce_deals(np.array([-150, -20, 50, 120]), 3000, np.random.default_rng(0))
    games = [(won, list(table)) for table, row in zip(members, winners, strict=True) for won in row]
    for won, losers in games:
        losers.remove(won)
    theirs = choix.ilsr_top1(4, games) * 400 / np.log(10)
    assert rate(members, winners, 4).rating == pytest.approx(theirs - theirs.mean(), abs=0.2)


def test_four_hundred_points_are_ten_times_the_wins_a_seat():
    ratings = rate([[0, 1, 1, 1]] * 10_000, [[0] * 10 + [1] * 3] * 10_000, 2)
    assert ratings.rating == pytest.approx([200, -200], abs=0.1)


def test_ratings_do_not_depend_on_how_many_deals_are_read_at_once():
    deals = luce_deals(np.array([-50, 0, 50]), 2000, np.random.default_rng(0))
    whole, paged = (rate(*deals, 3, page=page) for page in (2000, 77))
    assert (whole.low.tolist(), whole.high.tolist()) == (paged.low.tolist(), paged.high.tolist())


def test_agents_without_wins_or_games_get_finite_ratings():
    loser, winner, absent = rate([[0, 1, 1, 1]] * 1000, np.ones((1000, 1000)), 3).rating
    assert -np.inf < loser < absent < winner < np.inf


@pytest.mark.parametrize("repeats", [1, 4], ids=["independent games", "one result a deal"])
def test_intervals_cover_known_ratings_95_times_in_100(repeats):
    rng, truth = np.random.default_rng(1), np.linspace(-100, 100, 8)
    fits = [rate(*luce_deals(truth, 700, rng, repeats), 8, rng) for _ in range(120)]
    assert 0.93 <= np.mean([(fit.low <= truth) & (truth <= fit.high) for fit in fits]) <= 0.97


def test_many_equal_agents_are_seldom_told_apart_at_all():
    rng = np.random.default_rng(2)
    fits = [rate(*luce_deals(np.zeros(12), 400, rng), 12, rng) for _ in range(100)]
    assert np.mean([fit.tied.all() for fit in fits]) >= 0.9
