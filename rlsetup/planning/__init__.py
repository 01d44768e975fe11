"""From the spec and the facts to a Python, a build of torch and the versions that go with it."""
