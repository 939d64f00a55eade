"""What the user knows, as terms of the cost: equations, bounds and trends."""
