"""The libraries that rlsetup knows: what each brings, its version rules, its probes, its judge and its known issues."""
