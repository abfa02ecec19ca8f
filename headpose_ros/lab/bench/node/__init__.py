"""The node over DDS: its cost beside its peers', and its endurance."""
