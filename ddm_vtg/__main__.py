"""`python -m ddm_vtg` is the `ddm-vtg` command."""

from .cli import main

if __name__ == "__main__":
    main()
