"""/goal: a turn goes on until a second model finds that a condition holds."""
