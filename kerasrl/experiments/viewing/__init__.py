"""What watching and playing stand on: pictures of environments, the window, keys and videos."""
