"""Why a native library did not load: walk its imports as the loader does, and name the file at fault."""
