import gymnasium
import numpy as np
import pytest
from plain_rules import DECK, shuffled_hands

from sevens.envs import make_sb3_vec_env, sevens_v1
from sevens.rules import UserError

ID = "sevens.envs:Sevens-v1"
HANDS = [DECK[13:26], DECK[:13], DECK[26:39], DECK[39:]]


def test_text_shows_the_table_the_hands_and_the_turn():
    env = sevens_v1.env(render_mode="ansi")
    env.reset(options={"hands": HANDS})
    env.step(DECK.index("7D"))
    assert env.render().splitlines() == [
        "clubs      .  .  .  .  .  .  .  .  .  .  .  .  .",
        "diamonds   .  .  .  .  .  . 7D  .  .  .  .  .  .",
        "hearts     .  .  .  .  .  .  .  .  .  .  .  .  .",
        "spades     .  .  .  .  .  .  .  .  .  .  .  .  .",
        "",
        "  player_0     AD 2D 3D 4D 5D 6D 8D 9D TD JD QD KD",
        "> player_1     AC 2C 3C 4C 5C 6C 7C 8C 9C TC JC QC KC",
        "  player_2     AH 2H 3H 4H 5H 6H 7H 8H 9H TH JH QH KH",
        "  player_3     AS 2S 3S 4S 5S 6S 7S 8S 9S TS JS QS KS",
        "",
        "player_0 laid 7D. player_1 may lay 7C.",
    ]


def test_human_mode_prints_each_step_within_80_columns_and_names_stay_text(capsys):
    env = gymnasium.make(ID, opponents=["[red]a=smarty", "x" * 90 + "=random"], render_mode="human")
    _, info = env.reset(seed=0)
    env.step(info["action_mask"].argmax())
    printed = capsys.readouterr().out
    assert printed.count("diamonds") == 2
    assert "[red]a" in printed
    assert max(map(len, printed.splitlines())) < 80


@pytest.mark.parametrize("mode", ["ansi", "rgb_array"])
def test_a_learners_rendering_hides_the_opponents_cards(mode):
    def frame(env, hands):
        env.reset(options={"hands": hands})
        return env.render()

    swapped = [HANDS[0], *HANDS[:0:-1]]
    learner = gymnasium.make(ID, render_mode=mode, skip="nothing")
    everyone = sevens_v1.env(render_mode=mode)
    assert np.array_equal(frame(learner, HANDS), frame(learner, swapped))
    assert not np.array_equal(frame(everyone, HANDS), frame(everyone, swapped))


def test_every_turn_changes_the_picture_but_not_its_size():
    env, frames = sevens_v1.env(players={3, 7}, render_mode="rgb_array"), []
    for players in (3, 7):
        env.reset(options={"hands": shuffled_hands(0, players)})
        for agent in env.agent_iter(8):
            env.step(env.observe(agent)["action_mask"].argmax())
            frames.append(env.render())
    assert {frame.shape for frame in frames} == {(736, 1120, 3)}
    assert len({frame.tobytes() for frame in frames}) == 16


def test_vector_environments_render_every_table():
    vector = gymnasium.make_vec(ID, num_envs=2, render_mode="rgb_array")
    sb3 = make_sb3_vec_env(num_envs=2, seed=0, render_mode="rgb_array")
    vector.reset(seed=0)
    sb3.reset()
    assert np.array_equal(sb3.render(), np.concatenate(vector.render()))


def test_an_unknown_mode_is_refused_and_no_mode_warns_until_one_is_assigned():
    with pytest.raises(UserError, match="Did you mean 'rgb_array'"):
        sevens_v1.env(render_mode="rgbarray")
    env = sevens_v1.env()
    env.reset()
    with pytest.warns(UserWarning, match="render_mode"):
        assert env.render() is None
    env.render_mode = "ansi"
    assert "diamonds" in env.render()


def test_passes_left_places_and_the_cards_of_a_seat_that_is_out_are_shown():
    def frames(mode):
        env = sevens_v1.env(rules="shichinarabe", passes=1, render_mode=mode)
        # The second seat's clubs are all beyond the 6C and 8C that the first seat keeps back.
        first = ["6C", "7C", "8C", *DECK[16:26]]
        second = [card for card in DECK[:16] if card not in first]
        env.reset(options={"hands": [first, second, *HANDS[2:]]})
        for move in ["8D", "pass", "8H", "8S", "9D", "pass"]:
            yield env.render()
            env.step(52 if move == "pass" else DECK.index(move))
        yield env.render()

    assert list(frames("ansi"))[-1].splitlines() == [
        "clubs     ac 2c 3c 4c 5c  . 7C  . 9c tc jc qc kc",
        "diamonds  ad 2d 3d  .  .  . 7D 8D 9D  .  .  .  .",
        "hearts     .  .  .  .  .  . 7H 8H  .  .  .  .  .",
        "spades     .  .  .  .  .  . 7S 8S  .  .  .  .  .",
        "",
        "  player_0     1 pass   6C 8C 4D 5D 6D TD JD QD KD",
        "  player_1     out, 4th",
        "> player_2     1 pass   AH 2H 3H 4H 5H 6H 9H TH JH QH KH",
        "  player_3     1 pass   AS 2S 3S 4S 5S 6S 9S TS JS QS KS",
        "",
        "player_1 passed and is out. player_2 may lay 6H 9H, or pass.",
    ]
    assert len({frame.tobytes() for frame in frames("rgb_array")}) == 7


def test_the_winner_is_named_even_if_another_seat_made_the_last_move():
    env = sevens_v1.env(finish="places", render_mode="ansi")
    env.reset(seed=0)
    while not env.terminations["player_0"]:
        env.step(env.last()[0]["action_mask"].argmax())
    winner, frame = f"player_{env.infos['player_0']['winner']}", env.render()
    assert frame.endswith(f"and is 3rd. {winner} wins.\n")
    assert f"> {winner}     1st\n" in frame
