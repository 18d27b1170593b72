"""Bundles, pulled judges and vendored copies, and the one way in which they are written."""
