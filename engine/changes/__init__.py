"""What happened to the user's files, and how to take it back. Knows nothing of tools or of the conversation."""
