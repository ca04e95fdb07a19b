"""Plugins' language servers."""
