"""The model: catalogue, requests, streaming, retries and cost. Knows nothing of tools or the log."""
