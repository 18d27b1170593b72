# Generated from the OpenAPI spec by `make generate`. Do not edit.

"""One module for each operation."""
