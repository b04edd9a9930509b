"""The shipped training configs, read with importlib.resources."""
