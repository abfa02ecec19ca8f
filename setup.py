"""Package metadata. It stays here, since colcon fails on a [project] table in pyproject.toml."""

from pathlib import Path
from xml.etree import ElementTree

from setuptools import find_packages, setup

MANIFEST = ElementTree.parse("package.xml")
NAME = "headpose_ros"
MEDIAPIPE = "mediapipe==0.10.14"
TEACHER = [MEDIAPIPE, "moderngl>=5.8"]

setup(
    name=NAME,
    version=MANIFEST.findtext("version"),
    description=MANIFEST.findtext("description"),
    license=MANIFEST.findtext("license"),
    maintainer=MANIFEST.findtext("maintainer"),
    maintainer_email=MANIFEST.find("maintainer").get("email"),
    python_requires=">=3.10",
    packages=find_packages(include=[NAME, f"{NAME}.*"]),
    package_data={NAME: ["py.typed", "models/*.md", "models/*.npz", "models/*.onnx"]},
    data_files=[
        ("share/ament_index/resource_index/packages", [f"resource/{NAME}"]),
        (f"share/{NAME}", ["package.xml"]),
        (f"share/{NAME}/hook", ["resource/commands.dsv"]),
        (f"share/{NAME}/launch", ["launch/headpose.launch.py"]),
        (f"share/{NAME}/config", sorted(map(str, Path("config").iterdir()))),
    ],
    zip_safe=False,
    install_requires=[
        "numpy>=1.21",
        "opencv-python-headless>=4.5.4",
        "pillow>=9",
        "PyYAML>=5.4",
        "scikit-image>=0.18",
        "scipy>=1.8",
        "threadpoolctl>=3.1",
        "tqdm>=4.57",
    ],
    extras_require={
        "replay": [
            "rosbags>=0.11.9",
            "lz4",
            'backports.zstd; python_version < "3.14"',
            "matplotlib>=3.5",
        ],
        "report": ["matplotlib>=3.5"],
        "video": ["av>=10"],
        "bench": ["onnxruntime>=1.16"],
        "xllim": ["xllim==2.0.11"],  # apart from bench, since it needs NumPy 2
        "mediapipe": [MEDIAPIPE],  # apart from bench, since it brings a second OpenCV
        "teacher": TEACHER,
        "recipe": [*TEACHER, "torch>=2.9"],
        "test": [
            "hypothesis",
            "mypy",
            "pytest",
            "pytest-xdist",
            "ruff",
            "types-PyYAML",
            "types-tqdm",
        ],
    },
    entry_points={
        "console_scripts": [
            "headpose = headpose_ros.cli.main:main",
            "headpose_node = headpose_ros.ros.main:main",
        ],
    },
)
