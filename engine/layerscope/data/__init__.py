"""Tables, the roles of their columns, splits and the built-in sets."""
