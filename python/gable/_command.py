"""Puts the `gable` command, which lies inside the package, on the path."""

import os
import signal
import sys
from importlib.metadata import distribution


def main() -> None:
    for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored_by_python, signal.SIG_DFL)
    os.execv(str(distribution("gable").locate_file("gable/bin/gable")), ["gable", *sys.argv[1:]])
