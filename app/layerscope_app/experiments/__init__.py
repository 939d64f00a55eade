"""The experiments panel: kept runs, and sweeps."""
