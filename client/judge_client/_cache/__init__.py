"""The two caches.

`policy` decides what is served, and does no I/O. `threads` and `tasks` carry its decisions out,
each with its own kind of concurrency, and `base` has what those two share.
"""
