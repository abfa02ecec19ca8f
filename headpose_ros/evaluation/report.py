"""One self-contained HTML page of headings, tables, plots and pictures. All text stays text."""

import base64
import io
from collections.abc import Iterable, Sequence
from html import escape

import cv2

from headpose_ros.arrays import Array
from headpose_ros.errors import needs_extra
from headpose_ros.files import PathLike, atomic_path

with needs_extra("report"):
    from matplotlib.figure import Figure

ANGLE_COLOURS = {"yaw": "#0072b2", "pitch": "#d55e00", "roll": "#009e73"}
_PIXELS_PER_INCH = 96
_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
_STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; color: #1c2430; background: #fff;
       max-width: 1000px; margin: 2rem auto; padding: 0 1rem; overflow-wrap: break-word; }
h2 { margin-top: 2.2rem; border-bottom: 1px solid #d5dae1; }
.table { overflow-x: auto; margin: 1rem 0; }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; }
th, td { padding: .25rem .8rem; border-bottom: 1px solid #e4e8ed; text-align: right; }
th:first-child, td:first-child { text-align: left; }
th { background: #f2f4f7; }
figure { margin: 1rem 0; }
img { max-width: 100%; }
figcaption { color: #55606e; font-size: 13px; white-space: pre-line; }
.pictures { display: grid; grid-template-columns: repeat(auto-fill, minmax(150px, 1fr));
            gap: 1rem; }
.pictures figure { margin: 0; }
.pictures img { width: 100%; }
"""


def new_figure(width: float = 10.0, height: float = 3.2) -> Figure:
    """A figure, sized in inches, that needs no display. The page is ten inches wide."""
    return Figure(figsize=(width, height), constrained_layout=True)


def plot_text(text: str) -> str:
    """A user's text for a plot's label, where `$...$` would be read as a formula."""
    return text.replace("$", r"\$")


class Report:
    """Add parts in their order on the page, then `write` it."""

    def __init__(self, title: str) -> None:
        self._title = escape(title)
        self._parts: list[str] = []

    def heading(self, text: str) -> None:
        self._parts.append(f"<h2>{escape(text)}</h2>")

    def text(self, text: str) -> None:
        self._parts.append(f"<p>{escape(text)}</p>")

    def table(self, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
        """Floats are shown with two decimals, and None as a dash."""
        lines = [_row("th", header), *(_row("td", row) for row in rows)]
        self._parts.append(f'<div class="table"><table>{"".join(lines)}</table></div>')

    def figure(self, figure: Figure, caption: str) -> None:
        png = io.BytesIO()
        figure.savefig(png, format="png", dpi=1.5 * _PIXELS_PER_INCH)
        width = round(figure.get_figwidth() * _PIXELS_PER_INCH)
        self._parts.append(_image("png", png.getvalue(), caption, width))

    def pictures(self, pictures: Iterable[tuple[Array, str]]) -> None:
        """A grid of BGR images with captions, in which a line break is kept."""
        cells = (
            _image("jpeg", cv2.imencode(".jpg", image)[1].tobytes(), caption, image.shape[1])
            for image, caption in pictures
        )
        self._parts.append(f'<div class="pictures">{"".join(cells)}</div>')

    def html(self) -> str:
        return "\n".join(
            [
                '<!DOCTYPE html><html lang="en"><head><meta charset="utf-8">',
                '<meta name="viewport" content="width=device-width, initial-scale=1">',
                f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">',
                f"<title>{self._title}</title><style>{_STYLE}</style></head>",
                f"<body><h1>{self._title}</h1>",
                *self._parts,
                "</body></html>\n",
            ]
        )

    def write(self, path: PathLike, overwrite: bool = False) -> None:
        with atomic_path(path, overwrite) as draft:
            draft.write_text(self.html(), encoding="utf-8", errors="backslashreplace")


def _cell_text(value: object) -> str:
    """A table's cell: a float with two decimals, a dash for None."""
    return "–" if value is None else f"{value:.2f}" if isinstance(value, float) else str(value)


def _row(tag: str, cells: Sequence[object]) -> str:
    return f"<tr>{''.join(f'<{tag}>{escape(_cell_text(cell))}</{tag}>' for cell in cells)}</tr>"


def _image(kind: str, data: bytes, caption: str, width: int) -> str:
    source = f"data:image/{kind};base64,{base64.b64encode(data).decode()}"
    return (
        f'<figure><img src="{source}" width="{width}" alt="{escape(caption)}">'
        f"<figcaption>{escape(caption)}</figcaption></figure>"
    )
