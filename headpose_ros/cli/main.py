"""Find the subcommand, import only its module, and turn known errors into one line."""

import argparse
import importlib
import io
import os
import sys
from collections.abc import Sequence
from contextlib import redirect_stdout

import cv2

from headpose_ros import __version__
from headpose_ros.errors import HeadposeError, stopping_tidily
from headpose_ros.files import STDOUT

COMMANDS = {
    "commands": {
        "estimate": "print or draw the head poses in images",
        "replay": "run the node's pipeline over a bag or a video, and score it",
        "make-bag": "turn a labelled dataset into a bag with ground truth",
        "train": "train a model on labelled images",
        "evaluate": "score a model, or a training protocol, on labelled images",
        "fetch-detector": "download the YuNet face detector, once",
    },
    "commands for maintainers": {
        "accuracy": "measure accuracy under hardships, beside the peers",
        "bench": "measure speed and accuracy beside other tools",
        "track-quality": "measure tracking and attention on labelled sequences",
        "reproduce": "regenerate the papers' tables and curves",
        "recipe": "make the shipped models from open data",
        "recipe-detector": "train the built-in face detector from open data",
        "recipe-signatures": "learn to know a face that comes back, from open data",
    },
}


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv) or ["--help"]
    name = _main_parser().parse_args(words[:1]).command
    # OpenCV and its FFmpeg would print lines of their own beside each error.
    os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")
    getattr(cv2.utils, "logging", cv2).setLogLevel(0)
    if isinstance(sys.stdout, io.TextIOWrapper):  # A name may not fit the terminal's encoding.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        with stopping_tidily():
            module = importlib.import_module(f"headpose_ros.cli.{name.replace('-', '_')}")
            parser = argparse.ArgumentParser(f"headpose {name}", description=module.__doc__)
            module.add_arguments(parser)
            args = parser.parse_args(words[1:])
            with redirect_stdout(sys.stderr if STDOUT in vars(args).values() else sys.stdout):
                return int(module.run(args))
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (HeadposeError, OSError) as error:
        print(f"headpose: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt as stop:
        return 128 + stop.args[0] if stop.args else 130


def _main_parser() -> argparse.ArgumentParser:
    sections = [
        "\n".join([f"{title}:", *(f"  {name:19}{summary}" for name, summary in group.items())])
        for title, group in COMMANDS.items()
    ]
    parser = argparse.ArgumentParser(
        "headpose",
        usage="%(prog)s [-h] [--version] COMMAND ...",
        description="\n\n".join(["Head pose for robots.", *sections]),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    names = [name for group in COMMANDS.values() for name in group]
    parser.add_argument("command", choices=names, metavar="COMMAND", help=argparse.SUPPRESS)
    parser.add_argument("--version", action="version", version=__version__)
    return parser
