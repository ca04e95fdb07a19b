"""Plugins and marketplaces on disk. It knows nothing of what their parts do."""
