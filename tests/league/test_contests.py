import pytest

from sevens.league.contests import Contest, contest_tables


@pytest.mark.parametrize(
    "tables", [(3,), (4,), (5,), (3, 3), (3, 3, 3), (4, 3, 3), (4, 4, 3), (4, 4, 4, 3)], ids=str
)
def test_entrants_sit_at_as_many_tables_of_four_as_their_number_allows(tables):
    assert contest_tables(sum(tables)) == tables


def test_a_week_has_a_round_for_each_entrant_and_a_point_for_each_table():
    result = Contest(["smarty"] * 10, weeks=3, repeats=2).run()
    assert [sum(e.by_week[week] for e in result.standings) for week in range(3)] == [30] * 3
    points = [entrant.points for entrant in result.standings]
    assert points == [sum(e.by_week) for e in result.standings] == sorted(points, reverse=True)
    assert result.games == 180


def test_equal_entrants_share_the_titles():
    standings = Contest(["smarty"] * 7, weeks=1, repeats=4000).run().standings
    assert [entrant.titles for entrant in standings] == pytest.approx([1 / 7] * 7, abs=0.02)
    assert sum(entrant.titles for entrant in standings) == pytest.approx(1)


def test_the_better_entrant_wins_a_longer_contest_more_often():
    def blocker(weeks):
        standings = Contest(["blocker", *["smarty"] * 3], weeks, repeats=200).run().standings
        return next(entrant for entrant in standings if entrant.agent == "blocker")

    assert blocker(1).high < 0.5 < blocker(200).low


def test_the_seed_alone_decides_the_result():
    one, three = (Contest(["random"] * 7, 3, 500, threads=n).run() for n in (1, 3))
    assert one == three
