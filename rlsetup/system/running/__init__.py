"""Run the user's program as `python` would, and keep what it takes to explain a failure."""
