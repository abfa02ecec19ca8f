"""The names of faces' TF frames."""

from collections.abc import Sequence

from headpose_ros.pipeline.settings import Settings


class FrameNames:
    """tf2 never forgets a frame, so a new face takes over the name that is longest out of use."""

    def __init__(self) -> None:
        self._names: dict[str, str] = {}
        """By face id, the longest unseen first."""

    def of(self, ids: Sequence[str], settings: Settings) -> list[tuple[str, str]]:
        """The face frame and the gaze frame of each of the faces in view."""
        provides, limit = settings["ros4hri"] == "provide", settings["tf_max_faces"]
        # Where another node names the faces, the plain frame names are its own too.
        foreign = not provides and (settings["ros4hri"] == "read" or settings["keep_detection_ids"])
        prefix = settings["tf_prefix"] or ("headpose_" if foreign else "")
        names = ids if provides or not limit else self._reused(ids, limit)
        return [(f"{prefix}face_{name}", f"{prefix}gaze_{name}") for name in names]

    def _reused(self, ids: Sequence[str], limit: int) -> list[str]:
        names = self._names
        for face in ids:
            if face in names:
                names[face] = names.pop(face)
        for face in ids:
            if face not in names:
                names[face] = self._free_name(face, ids, limit)
        return [names[face] for face in ids]

    def _free_name(self, face: str, in_view: Sequence[str], limit: int) -> str:
        names = self._names
        if len(names) >= limit and (oldest := next(iter(names))) not in in_view:
            return names.pop(oldest)
        while face in names.values():  # it has been here before, and another has its name
            face += "_"
        return face
