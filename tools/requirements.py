"""Print what setup.py requires, with the extras given as arguments, one requirement a line."""

import runpy
import sys
from unittest import mock

with mock.patch("setuptools.setup") as setup:
    runpy.run_path("setup.py")
metadata = setup.call_args.kwargs
print(*metadata["install_requires"], sep="\n")
for extra in sys.argv[1:]:
    print(*metadata["extras_require"][extra], sep="\n")
