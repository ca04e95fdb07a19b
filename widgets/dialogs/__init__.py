"""Questions to the user, and help."""
