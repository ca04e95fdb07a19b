"""A throw-away project and a scripted model, for trying Piton without a key."""
