"""A model as a JSON file without rows. docs/saved.md describes the format, which every release must open."""
