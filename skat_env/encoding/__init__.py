"""A seat's view as arrays. Each encoding has named fields and a version."""
