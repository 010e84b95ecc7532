"""Keep users' text out of the log."""

import logging
import traceback
from typing import Any


class Discreet(logging.Formatter):
    def formatException(self, ei: Any) -> str:  # noqa: N802
        """Where it was raised, and its type. Its message may quote a request."""
        kind, _, frames = ei
        return "".join([*traceback.format_tb(frames), kind.__name__])


def log_discreetly() -> None:
    """The engine's warnings quote the text, so only the server and its plumbing are heard."""
    handler = logging.StreamHandler()
    handler.setFormatter(Discreet("vocant: %(message)s"))
    logging.getLogger("vocant").setLevel(logging.CRITICAL)
    for name, level in [("vocant.server", logging.INFO), ("uvicorn", logging.ERROR)]:
        logger = logging.getLogger(name)
        logger.handlers, logger.propagate = [handler], False
        logger.setLevel(level)
