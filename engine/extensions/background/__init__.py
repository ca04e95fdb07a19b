"""Commands and monitors that outlast their call."""
