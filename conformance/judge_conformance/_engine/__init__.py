"""How a run flows: settings, discovery, a plan of cases, one sender, then verdicts."""
