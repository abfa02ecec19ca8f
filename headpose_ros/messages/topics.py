"""What topics' names say about them, in a live graph and in a bag alike."""

OWN_OUTPUTS = ("/heads", "/attention", "/overlay", "/overlay/compressed")
"""The endings of the node's outputs that have the type of one of its inputs."""


def camera_info_beside(image: str) -> str:
    """Where a camera driver publishes the `CameraInfo` of an image topic."""
    namespace, slash, _ = (
        image.removesuffix("/compressed").removesuffix("/compressedDepth").rpartition("/")
    )
    return f"{namespace}{slash}camera_info"
