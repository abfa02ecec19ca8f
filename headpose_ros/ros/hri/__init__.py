"""ROS4HRI (REP-155): read another detector's faces, or stand in for that detector."""
