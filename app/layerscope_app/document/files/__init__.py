"""Opening, saving and recovering projects, and tables in and out."""
