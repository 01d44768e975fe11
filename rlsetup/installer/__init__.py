"""Put a planned stack into an environment without ever leaving it broken."""
