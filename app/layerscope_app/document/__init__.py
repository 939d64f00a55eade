"""The open project, the probe, the selection, undo, and the connection to the worker."""
