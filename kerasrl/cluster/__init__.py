"""Starting and joining Ray safely, and bringing the user's files to other processes."""
