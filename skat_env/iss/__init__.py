"""A client that lets a bot play on a server that speaks the International Skat Server's protocol."""
