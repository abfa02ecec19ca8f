"""How a replay is to be scored. Apart from the verdict, since SciPy takes half a second to load."""

from dataclasses import dataclass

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
