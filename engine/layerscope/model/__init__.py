"""Between a table and a network: the preparation of columns, predictions and intervals."""
