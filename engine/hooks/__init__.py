"""The user's hooks: finding them, running them, and reading what they answer. It knows nothing of agents or tools."""
