"""Talking to a model. Import `loop` only when one is needed: it requires the agent extra."""
