"""`python -m seqbp` is the `seqbp` command."""

import sys

from seqbp.cli import main

if __name__ == "__main__":
    sys.exit(main())
