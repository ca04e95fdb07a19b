"""One tool a file, and the pipeline they all pass. A tool knows nothing of permissions or drawing."""
