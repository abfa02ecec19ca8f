import pytest

from headpose_ros.estimators.correction import GllimModel


@pytest.fixture
def passes(monkeypatch):
    """How many windows each pass has read."""
    counts, read = [], GllimModel.read

    def counting(self, frame, windows, stage=-1):
        counts.append(len(windows))
        return read(self, frame, windows, stage)

    monkeypatch.setattr(GllimModel, "read", counting)
    return counts
