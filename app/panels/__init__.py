"""The pages of the extensions. Each module has `open_panel`, and is imported when it is first opened."""
