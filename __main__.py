"""`python -m sevens`, the form that `torchrun -m sevens` starts."""

from .cli import main

if __name__ == "__main__":
    main()
