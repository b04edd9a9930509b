"""A table as text or as an image."""
