"""Where bytes come from: folders, fsspec, Git, and the cache."""
