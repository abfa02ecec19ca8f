"""How a replay is to be scored."""

import re
from dataclasses import dataclass
from pathlib import Path

PARTS = ("camera", "head", "time")


@dataclass(frozen=True)
class Scoring:
    """`stretch_s` counts from the first image. It is used to fit `parts`, and is not scored."""

    tolerance_s: float = 0.02
    time_offset_s: float = 0.0
    stretch_s: tuple[float, float] | None = None
    parts: tuple[str, ...] = PARTS

    @property
    def tolerance_ns(self) -> int:
        return round(self.tolerance_s * 1e9)


def reference_file(source: str) -> tuple[Path, str] | None:
    """The file and body of a reference given as FILE or FILE:BODY. None for a topic or frame."""
    parts = re.fullmatch(r"(?is)(.*?\.(?:csv|tsv|txt|tum))(?::(.+))?", source)
    return (Path(parts[1]), parts[2] or "") if parts else None
