"""What the views look at: the probe, the chosen quantities, and scores."""
