"""Gather the facts about an environment, and have them judged."""
