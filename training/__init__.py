"""PPO self-play in torch. No other package of the project imports torch."""
