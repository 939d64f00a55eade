"""The training thread and the job runner, as the window sees them."""
