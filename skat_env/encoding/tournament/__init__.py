"""The encodings of tournament Skat. They build on those of the default game."""
