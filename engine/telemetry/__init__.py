"""OpenTelemetry metrics and events for the user's own collector, under the names that Claude Code gives them.

It is imported only when it is turned on. Only `exporters.py` knows the SDK, which loads and sends in threads.
"""
