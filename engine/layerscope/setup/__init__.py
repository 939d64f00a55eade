"""What the user chose: data, layers and settings, and what a change of them does to a run."""
