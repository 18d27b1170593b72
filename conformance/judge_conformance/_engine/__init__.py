"""Carries out a run. Start reading at `run.py`. It knows none of the rules in `checks/` by name."""
