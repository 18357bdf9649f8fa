"""The kinds of network, by name."""

from ...rules.variants import CONTEST, Rules
from ...support.errors import check_choice
from ...support.user_code import names_code
from .architecture import Architecture, Code, Kind
from .custom import Custom, Traced
from .lookup import LookupNetwork
from .mlp import Mlp
from .reader import Reader
from .symmetric import Symmetric

# The built-in networks, which `--network` and `nets.make` offer.
KINDS: dict[str, type[Kind]] = {
    "symmetric": Symmetric,
    "mlp": Mlp,
    "lookup": LookupNetwork,
    "reader": Reader,
}


def architecture_for(
    network: Code, *, width: int, layers: int, activation: str, sided: bool
) -> Architecture:
    """The architecture of a built-in network, or of a user's: `net.py:Class`, or a class."""
    if not isinstance(network, str):
        return Architecture("custom", class_name=getattr(network, "__name__", "Class"))
    if names_code(network):
        return Architecture("custom", class_name=network.rpartition(":")[2])
    check_choice("network", network, [*KINDS, "net.py:Class"])
    kind = KINDS[network]
    return kind.shaped(network, width=width, layers=layers, activation=activation, sided=sided)


def kind_of(
    architecture: Architecture, view: str, rules: Rules = CONTEST, code: Code | None = None
) -> Kind:
    """The network that an architecture describes. Only a custom one uses `code`."""
    if architecture.kind == "custom":
        return Custom(architecture, view, rules, code)
    known = KINDS | {"traced": Traced}
    check_choice("The network's kind", architecture.kind, [*known, "custom"])
    return known[architecture.kind](architecture, view, rules)
