"""Tables, charts and documents as plain data."""
