"""Exact answers on small decks: best responses, NashConv and CFR+."""

from .cfr import solve
from .responses import NashConv, nash_conv
from .sizes import check_fits as check_fits

__all__ = ["NashConv", "nash_conv", "solve"]
