"""Read and write bags, with no ROS installed."""
