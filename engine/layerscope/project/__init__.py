"""A setup with its run, and the thread that trains it for the window."""
