"""A scripted Messages API, a pseudo-terminal and a throw-away workspace, for tests and benchmarks."""
