"""Draw frames as pictures, for any world."""

import io
import math
from collections.abc import Sequence

from PIL import Image, ImageDraw, ImageFont

from worlds import Frame, Shape

_SIDE, _MARGIN, _CAPTION = 420, 10, 30
_PAPER, _FLOOR, _INK = "#ffffff", "#fbfaf7", "#33363b"
_SMOOTHING = 2
_ARROW = ((1, 0), (-0.8, 0.8), (-0.4, 0), (-0.8, -0.8))


def draw(frame: Frame) -> Image.Image:
    left, top, right, bottom = frame.bounds
    scale = _SMOOTHING * _SIDE / max(right - left, bottom - top)
    margin = _SMOOTHING * _MARGIN
    width, height = round((right - left) * scale), round((bottom - top) * scale)
    size = _SMOOTHING * _SIDE + 2 * margin, height + 2 * margin + _SMOOTHING * _CAPTION
    image = Image.new("RGB", size, _PAPER)
    pen = ImageDraw.Draw(image)
    edge = margin // 2
    pen.rectangle((edge, edge, width + margin + edge, height + margin + edge), _FLOOR, _INK, edge)
    for shape in frame.shapes:
        _draw_shape(pen, shape, margin + (shape.x - left) * scale, margin + (shape.y - top) * scale, scale)
    pen.text((margin, height + 2 * margin), frame.caption, _INK, ImageFont.load_default(16 * _SMOOTHING))
    return image.reduce(_SMOOTHING)


def _draw_shape(pen: ImageDraw.ImageDraw, shape: Shape, x: float, y: float, scale: float) -> None:
    radius = max(shape.radius * scale, 1)
    if shape.form == "arrow":
        cos, sin = (
            radius * math.cos(math.radians(shape.heading)),
            radius * math.sin(math.radians(shape.heading)),
        )
        pen.polygon([(x + a * cos - b * sin, y + a * sin + b * cos) for a, b in _ARROW], shape.colour)
    else:
        outline = pen.rectangle if shape.form == "square" else pen.ellipse
        outline((x - radius, y - radius, x + radius, y + radius), shape.colour)


def animate(frames: Sequence[Frame], frames_per_second: float) -> bytes:
    """A looping GIF that rests on its last frame."""
    images = (draw(frame).quantize(64, Image.Quantize.FASTOCTREE) for frame in frames)
    durations = [max(20, round(1000 / frames_per_second))] * (len(frames) - 1) + [2000]
    buffer = io.BytesIO()
    next(images).save(buffer, "GIF", save_all=True, append_images=images, duration=durations, loop=0)
    return buffer.getvalue()
