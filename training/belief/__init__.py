"""Learning a belief: where the cards lie that a seat cannot see."""
