"""The agent's list of tasks."""
