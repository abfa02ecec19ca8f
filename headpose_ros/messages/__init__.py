"""ROS messages to and from plain values, for the node and for bags alike."""
