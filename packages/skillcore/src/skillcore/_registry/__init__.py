"""A set of skills: discovery, composition, refresh, lock and search."""
