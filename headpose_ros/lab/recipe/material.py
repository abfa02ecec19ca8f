"""The labelled pictures that the models learn from, each batch made once and kept on disk."""

from collections.abc import Callable, Iterator
from functools import cached_property
from pathlib import Path

import cv2
import numpy as np
from tqdm import tqdm

from headpose_ros.arrays import Array
from headpose_ros.datasets.images import read_image
from headpose_ros.files import atomic_path
from headpose_ros.lab.recipe import clutter, photos, renders
from headpose_ros.lab.recipe.canonical import CanonicalFace
from headpose_ros.lab.recipe.faces import SIZE, Faces
from headpose_ros.lab.recipe.head_mesh import HeadMesh
from headpose_ros.lab.recipe.renderer import Renderer
from headpose_ros.lab.recipe.scenes import Scene, load_scenes
from headpose_ros.lab.recipe.sources import Album, Sources, fairface_album, pointing_album
from headpose_ros.lab.recipe.teacher import Teacher
from headpose_ros.lab.recipe.teacher_bias import TeacherBias

_BATCH = 1000
_MADE_UP_SCENES = 700
_RENDERS_FOR_BIAS = 4000


class Material:
    def __init__(self, sources: Sources, folder: Path, seed: int) -> None:
        """The teacher's work goes in `folder`, and all that depends on the seed in a subfolder."""
        self.sources, self.seed = sources, seed
        self.folder, self.seeded = folder, folder / f"seed-{seed}"
        self.canonical = CanonicalFace(sources.canonical)
        self.training = [
            fairface_album(sources.fairface, "train"),
            pointing_album(sources.pointing04),
        ]

    def photos(self, album: Album) -> Faces:
        """With the teacher's labels less its bias, NaN where it is not to be trusted."""
        return self.bias.removed(Faces.join([faces for *_, faces in self._batches(album)]))

    def renders(self) -> Faces:
        return self.bias.tilted(Faces.join(list(self._rendered())))

    @cached_property
    def scenes(self) -> list[Scene]:
        return load_scenes(self.sources.scenes, self.sources.yunet, self.folder)

    @cached_property
    def backgrounds(self) -> list[Array]:
        """Pictures with no face that training may see: real ones, and some that are made up."""
        real = [scene.without_faces() for scene in self.scenes if not scene.held_out]
        random, scraps = np.random.default_rng(self.seed), [cv2.resize(s, (96, 96)) for s in real]
        textures = np.array(scraps)
        return real + [clutter.scene(random, textures) for _ in range(_MADE_UP_SCENES)]

    @cached_property
    def _teacher(self) -> Teacher:
        return Teacher()

    @cached_property
    def _renderer(self) -> Renderer:
        return Renderer(HeadMesh(self.sources.ict / "FaceXModel", self.canonical))

    @cached_property
    def bias(self) -> TeacherBias:
        batches, count = self._rendered(), _RENDERS_FOR_BIAS
        exact = Faces.join([next(batches) for _ in range(3)])[:count]

        def make() -> dict[str, Array]:
            on_grey = np.where(exact.pictures, exact.pictures, np.uint8(128))
            images = (cv2.cvtColor(picture, cv2.COLOR_GRAY2BGR) for picture in on_grey)
            return {"landmarks": self._teacher.both_ways(images)}

        landmarks = kept(self.seeded / "teacher-on-renders.npz", make)["landmarks"]
        return TeacherBias(exact, *photos.agreed(landmarks, SIZE, self.canonical))

    def _batches(self, album: Album) -> Iterator[tuple[str, list[Path], Array, Faces]]:
        for start in tqdm(
            range(0, len(album.paths), _BATCH), album.name, leave=False, disable=None
        ):
            name, rows = f"{album.name}-{start:05d}", slice(start, start + _BATCH)
            yield (
                name,
                album.paths[rows],
                *self._label(name, album.paths[rows], album.guesses[rows]),
            )

    def _label(self, name: str, paths: list[Path], guesses: Array) -> tuple[Array, Faces]:
        landmarks = kept(
            self.folder / "teacher" / f"{name}.npz",
            lambda: {"landmarks": self._teacher.both_ways(map(read_image, paths))},
        )["landmarks"]
        faces = kept(
            self.folder / "photos" / f"{name}.npz",
            lambda: vars(photos.labelled(paths, guesses, landmarks, self.canonical)),
        )
        return landmarks[:, 0], Faces(**faces)

    def _rendered(self) -> Iterator[Faces]:
        for album in self.training:
            for batch in self._batches(album):
                yield self._render(*batch)

    def _render(self, name: str, paths: list[Path], landmarks: Array, faces: Faces) -> Faces:
        def make() -> dict[str, Array]:
            random = np.random.default_rng([self.seed, *name.encode()])
            rows = renders.worth_wearing(faces.poses, random)
            worn = [paths[row] for row in rows]
            return vars(renders.render(self._renderer, worn, landmarks[rows], random))

        return Faces(**kept(self.seeded / "renders" / f"{name}.npz", make))


def kept(path: Path, make: Callable[[], dict[str, Array]]) -> dict[str, Array]:
    """The arrays in a file, which `make` fills if it is not there yet."""
    if not path.exists():
        with atomic_path(path) as draft:
            np.savez(draft, **make())  # type: ignore[arg-type]
    with np.load(path) as file:
        return dict(file)
