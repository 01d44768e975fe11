"""Every known kind of failure, defined once."""
