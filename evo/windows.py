"""Open the viewer, where there is a display."""

from collections.abc import Callable

from genomes import InputError
from worlds.frames import Film, View


class NoDisplay(InputError):
    pass


def watch(
    film: Film, view: View, title: str, playing: bool = True, poll: Callable[[], bool | None] | None = None
) -> None:
    """Show a film in a window until that is closed."""
    advice = "or write a GIF, which needs no display"
    try:
        from tkinter import TclError

        from evo.viewer import Viewer
    except ImportError:
        raise NoDisplay(
            f"a window needs Python's tkinter (on Debian, python3-tk); install it, {advice}"
        ) from None
    try:
        viewer = Viewer(film, view, title, playing, poll)
    except TclError as error:
        raise NoDisplay(f"cannot open a window ({error}); use a desktop, {advice}") from None
    viewer.show()
