"""Matplotlib figures that need no display and leave pyplot's state alone. Import this late: it is slow."""

import io
from pathlib import Path

from matplotlib.backend_bases import FigureCanvasBase
from matplotlib.figure import Figure

from genomes.errors import located, unknown
from genomes.files import PathLike, write_atomically


class Plot(Figure):
    """A figure that a notebook shows inline."""

    def render(self, form: str) -> bytes:
        buffer = io.BytesIO()
        self.savefig(buffer, format=form, dpi=130)
        return buffer.getvalue()

    def write(self, path: PathLike) -> None:
        path = Path(path)
        form, known = path.suffix.lower().lstrip("."), FigureCanvasBase.get_supported_filetypes()
        if form not in known:
            with located(path):
                raise unknown("picture format", form, known)
        write_atomically(path, self.render(form))

    def _repr_png_(self) -> bytes:
        return self.render("png")


def literal(text: str) -> str:
    """Users' text, safe from being read as mathematics."""
    return text.replace("$", r"\$")
