"""What is drawn. A widget takes plain data, does no I/O and knows no keys."""
