"""Seat your own bot as an opponent. Commands take it as examples/custom_opponent.py:hoarder."""

import gymnasium

from sevens.rules import Card, View


def hoarder(view: View) -> Card:
    """Lay the card with the most of our own behind it, and so keep the others waiting."""

    def own_cards_behind(card: Card) -> int:
        ranks = [held.rank for held in view.hand if held.suit == card.suit]
        return sum(rank < card.rank <= 7 or 7 <= card.rank < rank for rank in ranks)

    return max(view.playable, key=own_cards_behind)


if __name__ == "__main__":
    env = gymnasium.make("sevens.envs:Sevens-v1", opponents=[hoarder, "random", "random"])
    env.action_space.seed(0)
    games, wins = 300, 0
    for game in range(games):
        observation, info = env.reset(seed=game)
        terminated = False
        while not terminated:
            action = env.action_space.sample(info["action_mask"])
            observation, reward, terminated, truncated, info = env.step(action)
        wins += info["winner"] == (info["seat"] + 1) % 4
    print(f"hoarder won {wins / games:.0%} of {games} games among three random players.")
