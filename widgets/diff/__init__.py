"""Diffs as lines, for the transcript and for dialogs."""
