"""stream-json and the control protocol: what the Agent SDK, or any other host, exchanges with `piton -p`."""
