"""`python -m meu` is the `meu` command."""

import sys

from meu.cli import main

if __name__ == "__main__":
    sys.exit(main())
