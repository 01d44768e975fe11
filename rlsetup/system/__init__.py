"""Processes, text, paths and translation. Nothing here knows about reinforcement learning."""
