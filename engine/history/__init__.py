"""The session log and the views of it, and diffs between versions of a file."""
