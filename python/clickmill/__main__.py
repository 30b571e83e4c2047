"""The `clickmill` command of the package."""

import os
import signal
import sys

PROGRAM = os.path.join(os.path.dirname(__file__), "clickmill")


def main() -> None:
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, and exec would keep that.
    os.execv(PROGRAM, [PROGRAM, *sys.argv[1:]])


if __name__ == "__main__":
    main()
