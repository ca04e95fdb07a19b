"""Colour tokens and the themes that give them values. No other package names a colour."""
