"""One self-contained HTML page of headings, tables, plots and pictures. All text stays text."""

import base64
import io
from collections.abc import Iterable, Sequence
from html import escape

import cv2
import numpy as np

from headpose_ros.arrays import Array
from headpose_ros.datasets.tables import cell_text
from headpose_ros.errors import needs_extra
from headpose_ros.evaluation import metrics
from headpose_ros.files import PathLike, atomic_path

with needs_extra("report"):
    from matplotlib.figure import Figure as Figure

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

    def calibration(self, errors: Array, sigmas: Array, chances: Array, right: Array) -> None:
        """Plot the angles' errors against their sigmas, and the labels' against their chances."""
        figure = new_figure(10, 3.3)
        intervals, spreads, labels = figure.subplots(1, 3)
        levels, inside = np.linspace(0, 0.99, 34), []
        for name, error, sigma in zip(ANGLE_COLOURS, errors.T, sigmas.T, strict=False):
            held = [metrics.interval_coverage(error, sigma, level) for level in levels]
            intervals.plot(levels, held, color=ANGLE_COLOURS[name], label=name)
            groups = np.array_split(sigma.argsort(), min(8, len(sigma)))
            stated, met = ([np.sqrt(np.mean(x[g] ** 2)) for g in groups] for x in (sigma, error))
            spreads.plot(stated, met, "o-", color=ANGLE_COLOURS[name], markersize=4)
            inside.append(f"{name} {metrics.interval_coverage(error, sigma, 0.9):.0%}")
        claimed, observed, counts = metrics.reliability(chances, right)
        labels.scatter(claimed, observed, 10 + 200 * counts / counts.sum(), color="#444c56")
        intervals.set(xlabel="the interval's level", ylabel="share of truths inside")
        intervals.legend(frameon=False)
        spreads.set(xlabel="stated sigma (°)", ylabel="root mean square error (°)")
        labels.set(xlabel="the label's probability", ylabel="share right")
        for plot in (intervals, spreads, labels):
            plot.axline((0, 0), slope=1, color="#99a1ab", linestyle="--", linewidth=1)
        labels.set(xlim=(0, 1.03), ylim=(0, 1.03))
        caption = "A calibrated model lies on the dashed line. In the 90% interval"
        self.figure(figure, f"{caption}: {', '.join(inside)}.")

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


def _row(tag: str, cells: Sequence[object]) -> str:
    return f"<tr>{''.join(f'<{tag}>{escape(cell_text(cell))}</{tag}>' for cell in cells)}</tr>"


def _image(kind: str, data: bytes, caption: str, width: int) -> str:
    source = f"data:image/{kind};base64,{base64.b64encode(data).decode()}"
    return (
        f'<figure><img src="{source}" width="{width}" alt="{escape(caption)}">'
        f"<figcaption>{escape(caption)}</figcaption></figure>"
    )
