import os
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

# For `support`. The pytest of Ubuntu 22.04 has no `pythonpath` option.
sys.path.insert(0, str(Path(__file__).parent))

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=50,
    suppress_health_check=[HealthCheck.too_slow, HealthCheck.function_scoped_fixture],
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    """The folder of third-party data beside the checkout."""
    folder = Path(__file__).resolve().parents[2] / "shared"
    if not (folder / "data").is_dir():
        stop = pytest.fail if os.environ.get("CI") else pytest.skip
        stop("needs the third-party data in ../shared")
    return folder


@pytest.fixture(scope="session")
def yunet(shared):
    return shared / "models" / "face_detection_yunet_2023mar.onnx"
