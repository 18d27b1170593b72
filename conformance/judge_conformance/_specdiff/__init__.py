"""Compares two OpenAPI documents, and says of each change whether it breaks a client."""
