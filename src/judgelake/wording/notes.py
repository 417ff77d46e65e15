"""Progress and remarks. They go to the logger `judgelake`, which the command line prints and a library user may."""

import logging
import os
import sys

LOG = logging.getLogger("judgelake")


def say(message: str) -> None:
    LOG.info(message)


def warn(message: str) -> None:
    """For what costs money, or hides a failure. Python shows these even where logging is not set up."""
    LOG.warning(message)


def is_heard() -> bool:
    return LOG.isEnabledFor(logging.INFO)


class Stderr:
    """The stderr of the moment. When its reader has left, as `head` does, the work goes on unheard."""

    encoding = "utf-8"

    def write(self, text: str) -> None:
        try:
            sys.stderr.write(text)
            sys.stderr.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stderr.fileno())

    def flush(self) -> None:
        pass

    def fileno(self) -> int:
        return sys.stderr.fileno()
