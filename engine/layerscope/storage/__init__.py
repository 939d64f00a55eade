"""The .layerscope file: writing, reading, migrating, and what a write would destroy."""
