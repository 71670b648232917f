"""The `ddm-vtg` command."""

from .arguments import main
