"""Warnings about a text. They quote it, so they have a logger of their own to turn off."""

import logging

log = logging.getLogger("vocant.text")

MOST_NOTICES = 10  # for one text


class Notices:
    def __init__(self, quiet: bool = False) -> None:
        self._quiet = quiet
        self._given: set[str] = set()

    @property
    def wanted(self) -> bool:
        return not self._quiet and len(self._given) <= MOST_NOTICES

    def warn(self, message: str) -> None:
        if self.wanted and message not in self._given:
            self._given.add(message)
            log.warning("%s", message if self.wanted else "further warnings are left out")
