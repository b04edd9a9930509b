"""The environments. They translate other libraries' APIs and hold no rules."""
