"""Wiring: the command line, the Textual App and its controllers. Nothing imports this package."""
