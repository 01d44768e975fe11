"""The GPUs of AMD and Intel. They differ only in their data, in vendors.toml."""
