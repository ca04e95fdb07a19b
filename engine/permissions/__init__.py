"""Rules and modes: whether a call runs, asks or is refused. Knows no tool, only what a call touches."""
