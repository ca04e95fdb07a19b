"""Confines a command's files, processes and network. It knows nothing of tools, modes or which calls to confine."""
