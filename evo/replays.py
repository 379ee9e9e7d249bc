"""Replay one episode of a controller."""

import base64
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from evo.loading import ControllerSource, TaskSource, controller_and_task
from genomes import InputError
from genomes.dice import derive_seed
from genomes.errors import located
from genomes.files import PathLike, read_text, write_atomically
from worlds import Frame

_FRAMES_PER_SECOND = 8
_MAX_CASE_BYTES = 2**23


@dataclass(frozen=True, repr=False)
class Replay:
    frames: Sequence[Frame]
    score: float

    def __str__(self) -> str:
        return "\n\n".join(f"{frame.caption}\n{frame.text}" for frame in self.frames)

    def __repr__(self) -> str:
        return f"<Replay: {len(self.frames)} frames, score {self.score:g}>"

    def gif(self) -> bytes:
        from evo.drawing import animate

        return animate(self.frames, _FRAMES_PER_SECOND)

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
    out: PathLike | None = None,
) -> Replay:
    """Play the case that `seed` draws, or `case`: a `Board`, or the path of a file that holds one."""
    controller, task = controller_and_task(controller, task)
    if case is None:
        chosen = task.draw(1, derive_seed(seed, "replay"))
    elif isinstance(case, str | Path):
        with located(case):
            chosen = task.read_case(read_text(Path(case), _MAX_CASE_BYTES))
    else:
        chosen = task.read_case(str(case))
    lineup = controller.lineup(task.roles)
    result = Replay(task.frames(lineup, chosen), float(task.evaluate([lineup], chosen)["score"][0, 0]))
    if out is not None:
        result.save(out)
    return result
