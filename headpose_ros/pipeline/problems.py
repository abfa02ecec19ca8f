"""What is wrong or assumed just now."""

_PATIENCE_S = 1.0  # CameraInfo, TF and detections may all start a little after the images
_MAX_NOTICES = 1000


class Problems(dict[str, str]):
    """A sentence for each subject."""

    def __init__(self) -> None:
        self._said: set[str] = set()
        self._since: dict[str, float] = {}

    def note(self, subject: str, problem: str) -> None:
        """An empty problem says that all is well."""
        if problem:
            self[subject] = problem
        elif self.pop(subject, None):
            self._since.pop(subject, None)

    def notices(self, now_s: float) -> list[str]:
        """The problems that have lasted and were not yet told."""
        notices = []
        for subject, problem in self.items():
            if problem in self._said or len(self._said) >= _MAX_NOTICES:
                continue
            if now_s - self._since.setdefault(subject, now_s) >= _PATIENCE_S:
                self._said.add(problem)
                notices.append(problem)
        return notices
