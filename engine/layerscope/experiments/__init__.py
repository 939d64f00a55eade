"""Kept runs and sweeps."""
