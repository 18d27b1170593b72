# Generated from the OpenAPI spec by `make generate`. Do not edit.

"""Models and requests for the spec in `openapi.json`. Internal: use them through the client.

PYTEST_DONT_REWRITE
"""
