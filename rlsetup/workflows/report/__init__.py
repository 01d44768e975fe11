"""A bug report that can be posted in public."""
