"""Run a world without a search."""

import logging
import os
import queue
import sys
import threading
from collections.abc import Iterable, Mapping
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any

from evo import animation, windows
from evo.interrupts import Interrupts
from evo.scenarios import load_scenario
from evo.simulation_files import STATE, check_destinations, write_results
from evo.user_code import Code, CodeSource
from genomes import InputError
from genomes.errors import located
from genomes.files import PathLike, write_atomically
from worlds.frames import View
from worlds.simworld import Scenario
from worlds.simworld.scenario import MAX_CYCLES

if TYPE_CHECKING:
    from worlds.simworld.film import SimulationFilm
    from worlds.simworld.simulation import Simulation
    from worlds.simworld.step_mode import StepMode


def simulate(
    scenario: "Scenario | Simulation | Mapping[str, Any] | PathLike",
    changes: Mapping[str, Any] | None = None,
    *,
    cycles: int | None = None,
    seed: int | None = None,
    code: CodeSource = None,
    watch: bool = False,
    step: bool = False,
    layers: Iterable[str] = (),
    gif: PathLike | None = None,
    log: PathLike | None = None,
    out: PathLike | None = None,
) -> "Simulation":
    """Run a scenario for `cycles`, by default until its `quitif`; or continue a simulation or a saved one.

    `log` is a CSV file for the populations of every cycle, and `out` a folder for all the results.
    Ctrl-C returns the simulation so far.
    """
    if cycles is not None and not 0 <= cycles <= MAX_CYCLES:
        raise InputError(f"cycles = {cycles}: should be from 0 to {MAX_CYCLES:,}")
    if gif and (watch or step):
        raise InputError("a GIF is made without the window and without step mode")
    if layers and not (gif or watch):
        raise InputError("layers are drawn only in the window or a GIF")
    check_destinations(scenario, gif, log, out)
    simulation = _begin(scenario, changes, seed, code)
    if out is not None:
        simulation.scenario.to_table()  # refuses now what could not be saved later

    from worlds.simworld.film import SimulationFilm

    interrupts, begun = Interrupts(), simulation.cycle
    if begun and cycles is None and simulation.remaining == 0:
        logging.getLogger("evoworlds").warning(
            "This simulation has reached its quitif; give cycles to run more."
        )
    with nullcontext() if step and not watch else interrupts:
        try:
            if not (watch or step or gif):
                simulation.run(cycles, lambda: interrupts.received)
            else:
                _show(
                    SimulationFilm(simulation, cycles, lambda: interrupts.received),
                    layers,
                    gif,
                    watch,
                    step,
                    interrupts,
                )
        finally:
            # After an error in the user's code, what was recorded until then is still worth having.
            if simulation.cycle > begun or not sys.exception():
                write_results(simulation, log, out)
    interrupts.exit_if_terminated(f"after cycle {simulation.cycle}")
    return simulation


def _begin(
    source: Any, changes: Mapping[str, Any] | None, seed: int | None, code: CodeSource
) -> "Simulation":
    is_path = isinstance(source, str | os.PathLike)
    is_new = isinstance(source, Scenario | Mapping) or (is_path and not _is_saved(Path(source)))
    scenario = (
        load_scenario(source, {**(changes or {}), **({} if seed is None else {"seed": seed})})
        if is_new
        else None
    )

    from worlds.simworld.simulation import Simulation

    if scenario:
        functions = Code.load(code).names
        with located(source) if is_path else nullcontext():
            return Simulation(scenario, code=functions)
    if changes or seed is not None:
        raise InputError("a simulation that has begun keeps its seed and settings")
    if is_path:
        path = Path(source)
        return Simulation.load(path / STATE if path.is_dir() else path, Code.load(code).names)
    if not isinstance(source, Simulation):
        raise InputError(
            f"expected a scenario, its name or file, or a simulation, not {type(source).__name__}"
        )
    return source


def _show(
    film: "SimulationFilm",
    layers: Iterable[str],
    gif: PathLike | None,
    watch: bool,
    step: bool,
    interrupts: Interrupts,
) -> None:
    from worlds.simworld.step_mode import StepMode

    view = animation.view_of(film, layers)
    if gif:
        write_atomically(Path(gif), animation.gif(film, view))
    elif watch:
        _watch(film, view, StepMode(film) if step else None, interrupts)
    else:
        _step(StepMode(film), interrupts)


def _is_saved(path: Path) -> bool:
    return path.suffix.lower() == ".npz" or (path / STATE).is_file()


def _answer(mode: "StepMode", line: str) -> None:
    if answer := mode.execute(line):
        print(answer, file=sys.stderr)


def _step(mode: "StepMode", interrupts: Interrupts) -> None:
    """The dialogue goes to standard error, which leaves standard output to the report."""
    print("Enter runs a cycle; 'help' lists the commands.", file=sys.stderr)
    while not mode.is_over:
        print(mode.prompt, end="", file=sys.stderr, flush=True)
        try:
            line = sys.stdin.readline()
        except KeyboardInterrupt:
            line = ""
        if not line:
            print(file=sys.stderr)
            return
        with interrupts:
            _answer(mode, line)


def _watch(film: "SimulationFilm", view: View, mode: "StepMode | None", interrupts: Interrupts) -> None:
    lines: queue.SimpleQueue[str] = queue.SimpleQueue()

    def poll() -> bool | None:
        if interrupts.received or (mode and mode.has_quit):
            return False
        if not mode or lines.empty():
            return None
        _answer(mode, lines.get())
        print(mode.prompt, end="", file=sys.stderr, flush=True)
        return True

    def read() -> None:
        # Unbuffered, because a thread that waits in sys.stdin holds a lock that Python needs to exit.
        with open(sys.stdin.fileno(), "rb", buffering=0, closefd=False) as raw:
            for line in raw:
                lines.put(line.decode(errors="replace"))

    if mode:
        print(mode.prompt, end="", file=sys.stderr, flush=True)
        threading.Thread(target=read, daemon=True).start()
    windows.watch(film, view, "evoworlds simulate", playing=not mode, poll=poll)
