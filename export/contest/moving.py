"""Any agent as a contest bot: one input.txt, one move.txt."""

from pathlib import Path

from ...agents import load
from ...agents.asking import ask
from ...agents.hosting.protocol import read_input
from ...agents.loading import MOVE_TIMEOUT, AgentLike
from ...rules.cards import CARDS, Card, cards_in, indices_in
from ...rules.view_batch import position_views
from ...support.chance import stream
from ...support.errors import UserError
from ...support.files import write_atomically
from ..entries import check_fits_protocol


def move(agent: AgentLike, folder: Path, seed: int = 0, move_timeout: float = MOVE_TIMEOUT) -> Card:
    """Answer the folder's input.txt in its move.txt. After an error, no move.txt is left."""
    if not folder.is_dir():
        raise UserError(f"{folder} is not a folder. Name the folder that holds input.txt.")
    (folder / "move.txt").unlink(missing_ok=True)
    position = read_input(folder / "input.txt")
    player = load(agent, move_timeout=move_timeout)
    check_fits_protocol(player)
    # With the seed alone, an agent that draws lots would draw the same one at every move.
    luck = abs(stream(seed, "move")) << 104 | position.hand << 52 | position.table
    card = int(ask(player, position_views([position.hand], [position.table], luck))[0])
    if card not in indices_in(position.playable):
        playable = " ".join(cards_in(position.playable))
        raise UserError(f"{player.name} did not choose one of the playable cards, {playable}.")
    position.warn_of_doubled()
    write_atomically(folder / "move.txt", CARDS[card])
    return CARDS[card]
