"""The Agent Client Protocol, by which an editor hosts sessions. It only translates, and knows nothing of the screen."""
