"""What users bring to a session. Each is an `Extension`, and none is imported before the first paint."""
