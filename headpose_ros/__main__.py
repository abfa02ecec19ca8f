"""`python -m headpose_ros` is the `headpose` command."""

import sys

from headpose_ros.cli.main import main

if __name__ == "__main__":
    sys.exit(main())
