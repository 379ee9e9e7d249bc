"""Replay one episode of a controller."""

import base64
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from evo import animation, windows
from evo.loading import ControllerSource, TaskSource, controller_and_task
from genomes import InputError
from genomes.dice import derive_seed
from genomes.errors import located
from genomes.files import PathLike, read_text, write_atomically
from worlds.frames import Film, Frame, View

_MAX_CASE_BYTES = 2**23


@dataclass(frozen=True, repr=False)
class Replay:
    new_film: Callable[[], Film]
    view: View
    score: float

    @property
    def frames(self) -> list[Frame]:
        return [*animation.frames(self.new_film(), self.view)]

    def __str__(self) -> str:
        frames = animation.frames(self.new_film(), self.view)
        return "\n".join(
            f"{f.caption}\n{f.text}\n" if "\n" in f.text else f"{f.caption}: {f.text}" for f in frames
        ).rstrip()

    def __repr__(self) -> str:
        return f"<Replay: score {self.score:g}>"

    def gif(self) -> bytes:
        return animation.gif(self.new_film(), self.view)

    def watch(self) -> None:
        windows.watch(self.new_film(), self.view, "evoworlds replay")

    def save(self, path: PathLike) -> None:
        """Write it as a `.gif` or as `.txt`."""
        suffix = Path(path).suffix.lower()
        if suffix not in (".gif", ".txt"):
            raise InputError(f"{path}: a replay is saved as .gif or .txt")
        write_atomically(Path(path), self.gif() if suffix == ".gif" else f"{self}\n")

    def _repr_html_(self) -> str:
        return f'<img alt="replay" src="data:image/gif;base64,{base64.b64encode(self.gif()).decode()}">'


def replay(
    controller: ControllerSource,
    task: TaskSource = None,
    *,
    seed: int = 0,
    case: object = None,
    layers: Iterable[str] = (),
    out: PathLike | None = None,
) -> Replay:
    """Play the case that `seed` draws, or `case`: a `Board`, or the path of a file that holds one.

    `layers` are drawn over the world, as in ["sonar", "vectors"].
    """
    controller, task = controller_and_task(controller, task)
    if case is None:
        chosen = task.draw(1, derive_seed(seed, "replay"))
    elif isinstance(case, str | Path):
        with located(case):
            chosen = task.read_case(read_text(Path(case), _MAX_CASE_BYTES))
    else:
        chosen = task.read_case(str(case))
    lineup = controller.lineup(task.roles)
    view = animation.view_of(task.film(lineup, chosen), layers)
    result = Replay(
        lambda: task.film(lineup, chosen), view, float(task.evaluate([lineup], chosen)["score"][0, 0])
    )
    if out is not None:
        result.save(out)
    return result
