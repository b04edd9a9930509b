"""Other people's bots: a program or a server that answers one JSON request for each decision."""
