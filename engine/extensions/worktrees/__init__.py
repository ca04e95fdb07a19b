"""Git worktrees for a session or a subagent."""
