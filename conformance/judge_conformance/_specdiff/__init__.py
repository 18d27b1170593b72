"""Compares two OpenAPI documents, and says of each change whether it breaks a client.

From the outside in: `command`, `operations`, `parts`, `traversal`, `schemas`, `constraints`. They
compare the normal forms of `normalize`, and `report` prints the changes.
"""
