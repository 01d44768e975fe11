"""GPUs: what this computer has, and which builds of torch run on it."""
