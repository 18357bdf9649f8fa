"""What `sevens exploit --exact` prints."""

from ..rules.options import Reward
from ..rules.variants import Rules
from ..support.user_code import import_object, names_code
from .output import print_json
from .summaries import show_summary


def report(agent: str, players: int, rules: Rules, reward: Reward | None, json: bool) -> None:
    """Print an agent's NashConv."""
    from ..exact import nash_conv
    from ..support.progress import showing_progress

    with showing_progress(None, "information sets", command=True) as advance:
        found = nash_conv(
            agent, players, reward=reward_named(reward), rules=rules, progress=advance
        )
    if json:
        print_json(found.to_json())
    else:
        show_summary(found.summary())


def reward_named(reward: Reward | None) -> Reward | None:
    """A reward as a flag gives it, which may be `file.py:name`."""
    return import_object(reward) if isinstance(reward, str) and names_code(reward) else reward
