"""What the node and replay share: settings, stamp matching, transforms and drawing."""
