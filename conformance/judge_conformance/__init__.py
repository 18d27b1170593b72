"""A conformance suite and a mock for Get judge. Python users need only `judge_conformance.mock`."""
