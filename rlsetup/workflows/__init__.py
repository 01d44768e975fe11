"""What each command does, step by step. The policy is here; drawing and asking are the UI's."""
