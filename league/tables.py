"""Where `cores` used to be."""

from ..support.threads import cores

__all__ = ["cores"]
