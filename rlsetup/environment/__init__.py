"""The Python that rlsetup works on: which one it is, and what is installed in it."""
