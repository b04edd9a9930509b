"""The shipped policies, read with importlib.resources."""
