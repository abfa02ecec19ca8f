"""The executable `headpose_node`."""

import gc
import sys

from headpose_ros.errors import HeadposeError


def main(args: list[str] | None = None) -> int:
    try:
        return _run(args)
    except KeyboardInterrupt:  # during the imports
        return 0
    except HeadposeError as error:
        print(f"headpose_node: {error}", file=sys.stderr)
        return 1


def _run(args: list[str] | None) -> int:
    try:
        import rclpy.lifecycle
    except ModuleNotFoundError:
        raise HeadposeError("rclpy is missing: source a ROS 2, or use ./run") from None
    import cv2
    from threadpoolctl import threadpool_limits

    from headpose_ros.ros.node import HeadposeNode
    from headpose_ros.ros.running import keep_freed_memory, ros_running

    # Worker threads would spin between frames for longer than a frame's work takes.
    cv2.setNumThreads(1)
    threadpool_limits(1)
    keep_freed_memory()
    with ros_running(args) as running:
        node = HeadposeNode()
        try:
            if node.settings["autostart"]:
                for transition in (node.trigger_configure, node.trigger_activate):
                    if transition() != rclpy.lifecycle.TransitionCallbackReturn.SUCCESS:
                        return 1
            gc.freeze()  # a full collection over all that was imported would stall a frame
            while running():
                node.spin_once()
        finally:
            node.release()
            node.destroy_node()
    return 0


if __name__ == "__main__":
    sys.exit(main())
