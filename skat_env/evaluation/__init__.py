"""Measuring bots: duplicate deals, matches, intervals and ratings."""
