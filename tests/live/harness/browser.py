"""What a test can do in a browser, whichever it is."""

import json
from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any

from .environment import wait_for

Message = dict[str, Any]


class Browser(ABC):
    """One tab. Selectors are CSS; `text` picks the first match that contains it."""

    @abstractmethod
    def navigate(self, page: Path, scheme: str, width: int, height: int) -> None:
        """Starts to load a page."""

    @abstractmethod
    def evaluate(self, expression: str) -> Any:
        """The value of some JavaScript."""

    @abstractmethod
    def complaints(self) -> list[Message]:
        """Whatever has reached the console since the page was opened."""

    @abstractmethod
    def requests(self) -> list[str]:
        """The address of everything that the page has fetched."""

    @abstractmethod
    def point(self, action: str, x: float, y: float) -> None:
        """Has the mouse "Moved", "Pressed" or "Released" there."""

    @abstractmethod
    def press(self, *keys: str) -> None:
        """Named keys, or characters."""

    def open(self, page: Path, scheme: str = "light", width: int = 1400, height: int = 900) -> None:
        """Loads a report, and waits until it has been drawn."""
        self.evaluate("performance.clearMarks()")
        self.navigate(page, scheme, width, height)
        self._wait_until_drawn()

    def reload(self) -> None:
        self.evaluate("performance.clearMarks(), location.reload()")
        self._wait_until_drawn()

    def _wait_until_drawn(self) -> None:
        ready = "performance.getEntriesByName('ready').length"
        wait_for(lambda: self.evaluate(ready) or self.complaints(), "the page")
        assert not self.complaints()

    def first_screen(self) -> str:
        """The text that is in sight without scrolling."""
        return str(self.evaluate(
            f"{every('main :is(h1, li, p, tr, dd)')}"
            ".filter(each => each.getBoundingClientRect().bottom <= innerHeight)"
            ".map(each => each.textContent).join('\\n')"))

    def texts(self, selector: str) -> list[str]:
        return list(self.evaluate(f"{every(selector)}.map(each => each.textContent)"))

    def text(self, selector: str) -> str:
        [only] = self.texts(selector)
        return only

    def cells(self, table: str) -> list[list[str]]:
        """The text of the cells in a table's body."""
        return list(self.evaluate(f"{every(table + ' tbody tr')}"
                                  ".map(row => [...row.cells].map(cell => cell.textContent))"))

    def mouse(self, action: str, selector: str, text: str = "", across: float = 0.5) -> None:
        """As point(), at a part of the way across an element."""
        box = self.evaluate("(it => (it.scrollIntoView({block: 'center'}),"
                            f"it.getBoundingClientRect().toJSON()))({first(selector, text)})")
        self.point(action, box["x"] + across * box["width"], box["y"] + box["height"] / 2)

    def click(self, selector: str, text: str = "", across: float = 0.5) -> None:
        for action in "Pressed", "Released":
            self.mouse(action, selector, text, across)

    def drag(self, selector: str, start: float, end: float) -> None:
        steps = ("Moved", start), ("Pressed", start), ("Moved", end), ("Released", end)
        for action, across in steps:
            self.mouse(action, selector, across=across)

    def focus(self, selector: str, text: str = "") -> None:
        self.evaluate(f"{first(selector, text)}.focus()")


def every(selector: str) -> str:
    return f"[...document.querySelectorAll({json.dumps(selector)})]"


def first(selector: str, text: str) -> str:
    return f"{every(selector)}.find(each => each.textContent.includes({json.dumps(text)}))"
