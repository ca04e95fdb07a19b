"""Where files live, the settings layers, trust and credentials. Knows nothing of sessions."""
