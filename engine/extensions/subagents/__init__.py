"""Agents that work for another."""
