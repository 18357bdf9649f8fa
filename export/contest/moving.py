"""Any agent as a contest bot: one input.txt, one move.txt."""

from pathlib import Path

from ...agents import load
from ...agents.agent import Agent, check_knowledge, check_rules
from ...agents.asking import ask
from ...agents.hosting.protocol import beyond_protocol, input_views
from ...agents.loading import MOVE_TIMEOUT, AgentLike
from ...agents.policy import Policy
from ...rules.cards import CARDS, Card
from ...rules.variants import CONTEST
from ...rules.view_batch import Knowledge
from ...support.errors import UserError
from ...support.writing import write_atomically


def move(agent: AgentLike, folder: Path, seed: int = 0, move_timeout: float = MOVE_TIMEOUT) -> Card:
    """Answer the folder's input.txt in its move.txt. After an error, no move.txt is left."""
    if not folder.is_dir():
        raise UserError(f"{folder} is not a folder. Name the folder that holds input.txt.")
    (folder / "move.txt").unlink(missing_ok=True)
    views = input_views(folder / "input.txt", seed)
    player = load(agent, move_timeout=move_timeout)
    check_fits_protocol(player)
    cards = ask(player, views)
    if not views.allows(cards).all():
        playable = " ".join(views[0].playable)
        raise UserError(f"{player.name} did not choose one of the playable cards, {playable}.")
    card = CARDS[int(cards[0])]
    write_atomically(folder / "move.txt", card)
    return card


def check_fits_protocol(
    agent: Agent, cure: str = "Name an agent that reads only hand and table, such as champion."
) -> None:
    """Refuse an agent that needs more than input.txt holds, or was trained for another game."""
    rules = agent.options.rules if isinstance(agent, Policy) else CONTEST
    reason = beyond_protocol(rules)
    if not reason and rules.opening != "7D":
        reason = "input.txt always stands for a game whose opening is 7D"
    if reason:
        raise UserError(f"{agent.name} was trained under the rules '{rules}', but {reason}. {cure}")
    check_knowledge(agent, Knowledge.POSITION, cure)
    check_rules(agent, CONTEST)
