"""A bot against two of XSkat 4.0, Gunter Gerhardt's Skat program, unmodified as Debian ships it.

XSkat is the held-out opponent: no bot may train on it, model it or be tuned by it.

XSkat has no interface for programs, so the bot takes the human's seat. `display` is the X server that XSkat
draws on, `program` runs XSkat and knows its screen, `referee` plays a game and checks it with the engine,
and `command` plays the deals and prints the edge.
"""
