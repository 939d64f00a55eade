"""Lesson files, and the projects that they describe."""
