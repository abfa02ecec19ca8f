"""From the open sources to the detector's two networks."""

from collections.abc import Iterator, Sequence

import numpy as np
from tqdm import trange

from headpose_ros.arrays import Array
from headpose_ros.detectors import builtin
from headpose_ros.detectors.base import Thumbnail
from headpose_ros.detectors.network import Network, log_grey, standardised
from headpose_ros.features.frame import ArrayFrame
from headpose_ros.geometry.boxes import Window
from headpose_ros.lab.recipe.detector.learner import Learner, NetworkPlan
from headpose_ros.lab.recipe.detector.samples import Sampler, View, scraps
from headpose_ros.lab.recipe.detector.sprites import CANVAS, SpriteMaker, Sprites, in_scenes
from headpose_ros.lab.recipe.material import Material

PROPOSER = NetworkPlan(
    View(
        32, builtin.LEVEL_SIDE, offset=0.3, log_size=0.5, turn=0.3, any_turn=0.25, tilt=0, blur=0.7
    ),
    layers=((8, 4, 32), (1, 1, 16), (3, 2, 64), (1, 1, 32), (3, 1, 96), (1, 1, 48)),
    prepare=log_grey,
    draws=600,
)
VERIFIER = NetworkPlan(
    View(
        40,
        40 / builtin.MARGIN,
        offset=0.2,
        log_size=0.35,
        turn=0.28,
        any_turn=0.08,
        tilt=0.22,
        blur=1.05,
    ),
    layers=((4, 2, 16), (3, 2, 32), (3, 1, 64), (3, 2, 96), (3, 1, 128), (1, 1, 96)),
    prepare=standardised,
    draws=900,
)
_MINING = (0.05, 0.2, 0.45)  # how far the proposer's training has come at each search for mistakes
_SEARCHES_FOR_VERIFIER = 3
_MISTAKE = 0.2  # the least score of one
_MOST_MISTAKES = 60  # in one search of a picture


def train_detector(material: Material) -> builtin.BuiltinDetector:
    people, pictures, seed = make_sprites(material), material.backgrounds, material.seed
    proposer = train_proposer(PROPOSER, people, pictures, seed)
    return builtin.BuiltinDetector(
        proposer, train_verifier(VERIFIER, proposer, people, pictures, seed)
    )


def make_sprites(material: Material) -> Sprites:
    textures = scraps(material.backgrounds, CANVAS, 2, np.random.default_rng(material.seed))
    renders = material.renders()
    maker = SpriteMaker(renders, textures, material.seed)
    fairface, pointing = (material.photos(album) for album in material.training)
    scenes = [scene for scene in material.scenes if not scene.held_out]
    # FairFace twice, so that each face comes on two heads and under two covers.
    groups = (fairface, 0.29), (fairface, 0.29), (pointing, 0.06), (renders, 0.3)
    parts = [(maker.of_faces(faces), share) for faces, share in groups]
    return Sprites.join([*parts, (in_scenes(scenes), 0.06)])


def train_proposer(
    plan: NetworkPlan, people: Sprites, pictures: Sequence[Array], seed: int
) -> Network:
    """It searches the pictures now and then, and goes on to learn from its own mistakes."""
    random = np.random.default_rng([seed, 1])
    sampler, learner = Sampler(plan.view, people, pictures, random), Learner(plan, seed)
    for draw in trange(plan.draws, desc="proposer", mininterval=10):
        learner.learn(sampler)
        if draw in (round(share * plan.draws) for share in _MINING):
            sampler.add_negatives(list(_mistakes(learner.network(), pictures, random, cells=True)))
    return learner.network()


def train_verifier(
    plan: NetworkPlan, proposer: Network, people: Sprites, pictures: Sequence[Array], seed: int
) -> Network:
    """Its negatives are the proposer's mistakes, cut out as the detector will cut them."""
    random = np.random.default_rng([seed, 2])
    sampler, learner = Sampler(plan.view, people, pictures, random), Learner(plan, seed)
    for _ in range(_SEARCHES_FOR_VERIFIER):
        sampler.add_negatives(list(_mistakes(proposer, pictures, random, cells=False)))
    for _ in trange(plan.draws, desc="verifier", mininterval=10):
        learner.learn(sampler)
    return learner.network()


def _mistakes(
    proposer: Network, pictures: Sequence[Array], random: np.random.Generator, cells: bool
) -> Iterator[tuple[Array, list[Window]]]:
    """In each picture, turned and scaled at random: the proposer's windows, or their grid cells."""
    for picture in pictures:
        picture = np.rot90(picture, random.choice(4, p=(0.55, 0.15, 0.15, 0.15)))
        picture = picture[:, :: random.choice((-1, 1))].copy()
        min_face = builtin.LEGIBLE * 2 ** random.uniform(0, 1)
        thumbnail = Thumbnail(ArrayFrame(picture), None, min_face, builtin.LEGIBLE, grey=True)
        found = builtin.propose(proposer, thumbnail, least_score=_MISTAKE)[:_MOST_MISTAKES]
        yield picture, [hit.cell if cells else hit.window for hit in found]
