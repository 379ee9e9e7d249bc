"""A simulation as something to watch, with the place where it ends."""

from collections.abc import Callable

from worlds.frames import Frame, View
from worlds.simworld import pictures
from worlds.simworld.simulation import Simulation


class SimulationFilm:
    layers: tuple[str, ...] = pictures.LAYERS
    pace = 30.0

    def __init__(
        self,
        simulation: Simulation,
        cycles: int | None = None,
        should_stop: Callable[[], object] | None = None,
    ) -> None:
        """It ends after `cycles` more, or by default where the scenario does."""
        self.simulation = simulation
        self._should_stop = should_stop
        self._quitif = simulation.blueprint.quitif if cycles is None else None
        self._end = (
            None
            if self._quitif
            else simulation.cycle + (simulation.remaining or 0 if cycles is None else cycles)
        )
        simulation.sense_everything()

    @property
    def remaining(self) -> int | None:
        if self.simulation.stopped or (self._quitif and self._quitif(self.simulation)):
            return 0
        return None if self._end is None else max(self._end - self.simulation.cycle, 0)

    def advance(self, steps: int) -> None:
        if self._end is not None:
            self.simulation.run(min(steps, self.remaining or 0), self._should_stop)
            return
        for _ in range(steps):
            if self.remaining == 0:
                break
            self.simulation.run(1, self._should_stop)

    def frame(self, view: View) -> Frame:
        return pictures.picture(self.simulation, view)
