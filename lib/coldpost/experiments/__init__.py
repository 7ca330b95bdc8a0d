"""The papers' experiments, as functions from a setting and a seed to a tidy table."""
