"""An action that a component has asked for."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

from worlds.space.percepts.things import Component


@dataclass(eq=False, slots=True)
class Action:
    name: str
    actor: Component | None
    parameters: dict[str, Any]
    on_done: Callable[["Action"], object] | None = None
    """Tells the actor how it ended."""
    status: Literal["queued", "done", "failed", "cancelled"] = "queued"
    result: Any = None
    error: Exception | None = None

    def cancel(self) -> bool:
        """Returns whether it was still queued."""
        if was_queued := self.status == "queued":
            self.end("cancelled")
        return was_queued

    def end(
        self,
        status: Literal["done", "failed", "cancelled"],
        result: Any = None,
        error: Exception | None = None,
    ) -> None:
        self.status, self.result, self.error = status, result, error
        if self.on_done:
            self.on_done(self)
