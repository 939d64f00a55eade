"""Commands that change the project, and undo."""
