"""General ways of failing. Unlike a signature, each reads the names in the message and looks them up."""
