"""The ROS 2 node and its tools. No other room imports rclpy."""
