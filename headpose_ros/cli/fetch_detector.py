"""Download the YuNet face detector once, check its hash and cache it."""

import argparse

from headpose_ros.detectors.download import YUNET_URL, fetch_yunet


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--from",
        dest="source",
        default=YUNET_URL,
        metavar="FILE",
        help="a copy of the file, or a mirror's http(s) address (default: %(default)s)",
    )


def run(args: argparse.Namespace) -> int:
    print(f"YuNet is ready: {fetch_yunet(args.source)}")
    return 0
