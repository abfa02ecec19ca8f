"""The executable `headpose_node`."""

import sys
from importlib.util import find_spec

from headpose_ros.errors import HeadposeError


def main(args: list[str] | None = None) -> int:
    try:
        if not find_spec("rclpy"):
            raise HeadposeError("rclpy is missing: source a ROS 2, or use ./run")
        from headpose_ros.ros.node import HeadposeNode
        from headpose_ros.ros.running import ros_running, spin, tune_process

        tune_process()
        with ros_running(args) as running:
            node = HeadposeNode()
            if not node.autostart():
                return 1
            spin(node, running)
    except KeyboardInterrupt:  # during the imports
        pass
    except HeadposeError as error:
        print(f"headpose_node: {error}", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
