"""Which of a bag's topics are the node's inputs."""

from __future__ import annotations

from collections.abc import Callable, Collection
from typing import TYPE_CHECKING, NamedTuple

from headpose_ros.errors import InputError
from headpose_ros.messages.depth import DEPTH_TYPES
from headpose_ros.messages.images import IMAGE_TYPES, is_depth
from headpose_ros.messages.inputs import CAMERA_TYPE, FACE_TYPES
from headpose_ros.messages.topics import (
    OWN_OUTPUTS,
    aligned_depth,
    camera_info_beside,
    cameras,
    choose_camera,
    depth_transports,
    transports,
)

if TYPE_CHECKING:
    from headpose_ros.replay.bags.bag import Bag

GROUND_TRUTH = "/ground_truth/heads"
"""Where `make-bag` puts the labels."""


class Topics(NamedTuple):
    """When asking, empty means "find it" and `none` "do without". Once chosen, empty is none."""

    image: str = ""
    camera_info: str = ""
    faces: str = ""
    depth: str = ""


def choose_topics(bag: Bag, wanted: Topics, not_inputs: Collection[str] = ()) -> Topics:
    """Take the wanted topics, else the only candidates. List the candidates if there is doubt."""
    image = _named(bag, wanted.image, IMAGE_TYPES, "--image") if wanted.image else _only_camera(bag)
    if wanted.camera_info:
        info = _named(bag, wanted.camera_info, [CAMERA_TYPE], "--camera-info")
    else:
        info = _camera_info_of(bag, image)
    if wanted.faces:
        faces = _named(bag, wanted.faces, FACE_TYPES, "--faces")
    else:
        found = [name for name in bag.names_of(FACE_TYPES) if not name.endswith(OWN_OUTPUTS)]
        found = [name for name in found if name not in not_inputs]
        faces = _at_most_one(bag, found, "detection", "--faces TOPIC, or --faces none")
    return Topics(image, info, faces, _depth_of(bag, image, wanted.depth))


def absolute(name: str, bag: Bag) -> str:
    """A topic's name as the bag spells it, whether or not the user typed the leading slash."""
    return name if name in bag.topics else "/" + name.lstrip("/")


def _named(
    bag: Bag,
    wanted: str,
    types: Collection[str],
    option: str,
    spellings: Callable[[str], list[str]] = transports,
) -> str:
    if wanted == "none" and option != "--image":
        return ""
    candidates = bag.names_of(types)
    for spelling in spellings(absolute(wanted, bag)):
        if spelling in candidates:
            return spelling
    raise InputError(
        f"{bag.path} has no such topic for {option} as {wanted}; "
        f"its candidates: {bag.listing(candidates)}"
    )


def _depth_of(bag: Bag, image: str, wanted: str) -> str:
    if not wanted:
        return aligned_depth(image, bag.names_of(DEPTH_TYPES))
    depth = _named(bag, wanted, DEPTH_TYPES, "--depth", depth_transports)
    # Elsewhere the frames tell. These bags give every stream the same one.
    if depth.endswith("/image/data") and "/Color_" in image:
        raise InputError(f"the RealSense Viewer does not align {depth} with the colour image")
    return depth


def _only_camera(bag: Bag) -> str:
    """As the node chooses. In doubt, a bag can also tell which topics hold depth."""
    names = bag.names_of(IMAGE_TYPES)
    if chosen := choose_camera(names):
        return chosen
    names = [name for name in cameras(names) if not ((m := bag.first(name)) and is_depth(m))]
    if not names:
        damage = "".join(f"; {note}" for note in bag.damage)
        hint = "; name one with --image" if bag.names_of(IMAGE_TYPES) else ""
        raise InputError(
            f"{bag.path} has no camera images; its topics: {bag.listing()}{damage}{hint}"
        )
    return choose_camera(names) or _at_most_one(bag, names, "image", "--image TOPIC")


def _camera_info_of(bag: Bag, image: str) -> str:
    names = bag.names_of([CAMERA_TYPE])
    claimed = {camera_info_beside(name) for name in bag.names_of(IMAGE_TYPES)}
    if camera_info_beside(image) in names:
        return camera_info_beside(image)
    unclaimed = [name for name in names if name not in claimed]
    return _at_most_one(bag, unclaimed, "camera info", "--camera-info TOPIC, or --camera-info none")


def _at_most_one(bag: Bag, names: list[str], kind: str, remedy: str) -> str:
    if len(names) > 1:
        raise InputError(
            f"{bag.path} has several {kind} topics: {bag.listing(names)}; choose with {remedy}"
        )
    return names[0] if names else ""
