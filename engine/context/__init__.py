"""What the model is told about its job and its surroundings."""
