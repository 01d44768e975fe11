"""From a repository's files and code to what its environment should hold. Nothing of it is ever executed."""
