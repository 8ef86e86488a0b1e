"""Python objects as interfaces: describing them, running their code, and writing out their tables."""
