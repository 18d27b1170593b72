"""The two caches.

`policy` makes every decision and does no I/O. `threads` and `tasks` carry its decisions out, each
with its own kind of concurrency, and `base` has what those two share.
"""
