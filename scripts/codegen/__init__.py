"""Turns the spec into `judge_api`. Read the modules in this order:

    shipped      the spec as it ships, respelled for validators (`dialect`, `tags`, `validity`)
    prepare      the same spec, in the part of OpenAPI that the generator reads correctly
    context      what the templates are given (`fields`, `decoders`)
    render       runs openapi-python-client

Nothing is imported here, so that a script can say which library is missing.
"""
