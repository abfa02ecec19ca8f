"""Find the subcommand, import only its module, and turn known errors into one line."""

import argparse
import importlib
import os
import sys
from collections.abc import Sequence

from headpose_ros import __version__
from headpose_ros.errors import HeadposeError

COMMANDS = {
    "estimate": "print or draw the head poses in images",
    "replay": "run the node's pipeline over a bag or a video, and score it",
    "make-bag": "turn a labelled dataset into a bag with ground truth",
    "train": "train a model on labelled images",
    "evaluate": "score a model, or a training protocol, on labelled images",
    "track-quality": "measure tracking and attention on labelled sequences",
    "reproduce": "regenerate the papers' tables and curves",
    "recipe": "make the shipped models from open data",
    "bench": "time the estimators beside their peers",
    "fetch-detector": "download the YuNet face detector, once",
}


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    parser = argparse.ArgumentParser(prog="headpose", description="Head pose for robots.")
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    try:
        for name, summary in COMMANDS.items():
            command = commands.add_parser(name, help=summary)
            if words[:1] == [name]:
                module = importlib.import_module(f"headpose_ros.cli.{name.replace('-', '_')}")
                command.description = module.__doc__
                command.set_defaults(run=module.run)
                module.add_arguments(command)
        arguments = parser.parse_args(words or ["--help"])
        return int(arguments.run(arguments))
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (HeadposeError, OSError) as error:
        print(f"headpose: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
