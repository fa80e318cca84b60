"""The `situa` command."""

import signal
import sys

from situa._native import command


def main() -> int:
    # Python's handler would hold Ctrl-C back until the command is over.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    # With -P no file of the current folder can stand in for a module.
    return command(sys.argv, [sys.executable, "-P", "-m", "situa"])


if __name__ == "__main__":
    sys.exit(main())
