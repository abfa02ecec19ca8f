"""Notice that packets of an H.264 stream were lost. FFmpeg hides that, and smears the pictures."""

import re

_UNIT = re.compile(rb"\x00\x00\x01(.)", re.DOTALL)
_SLICE, _KEY_SLICE, _SEQUENCE_PARAMETERS = 1, 5, 7
_PLAIN_PROFILES = (66, 77, 88)  # Baseline, Main and Extended say nothing of chroma and bit depth.


class FrameNumbers:
    """Follows `frame_num`, which counts the pictures that others refer to (H.264, 7.4.3)."""

    def __init__(self) -> None:
        self._bits = 0
        self.last: int | None = None

    def follows(self, packet: bytes) -> bool:
        """Whether no picture that this packet may need is missing."""
        for unit in _UNIT.finditer(packet):
            kind, is_reference = unit[1][0] & 0x1F, unit[1][0] & 0x60
            header = _Bits(packet[unit.end() : unit.end() + 24])
            if kind == _SEQUENCE_PARAMETERS:
                self._bits = _frame_number_bits(header)
            elif kind in (_SLICE, _KEY_SLICE) and self._bits:
                header.golomb(), header.golomb(), header.golomb()  # first block, type, parameters
                number, last = header.read(self._bits), self.last
                if is_reference:
                    self.last = number
                return kind == _KEY_SLICE or last is None or (number - last) % 2**self._bits <= 1
        return True


class _Bits:
    def __init__(self, data: bytes) -> None:
        data = data.replace(b"\x00\x00\x03", b"\x00\x00")
        self._rest = "".join(f"{byte:08b}" for byte in data)

    def read(self, count: int) -> int:
        bits, self._rest = self._rest[:count], self._rest[count:]
        return int(bits or "0", 2)

    def golomb(self) -> int:
        return self.read(2 * max(self._rest.find("1"), 0) + 1) - 1


def _frame_number_bits(parameters: _Bits) -> int:
    """The width of `frame_num`, or 0 in the rare stream that has scaling matrices before it."""
    profile = parameters.read(8)
    parameters.read(16), parameters.golomb()  # constraints and level, id
    if profile not in _PLAIN_PROFILES:
        if parameters.golomb() == 3 and parameters.read(1):  # separate colour planes
            return 0
        parameters.golomb(), parameters.golomb(), parameters.read(1)  # bit depths, bypass
        if parameters.read(1):
            return 0
    return min(parameters.golomb() + 4, 16)
