"""Where packages come from, and how they get here."""
