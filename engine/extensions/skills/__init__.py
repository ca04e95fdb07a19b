"""Skills and command files."""
