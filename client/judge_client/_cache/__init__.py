"""The two caches.

`policy` decides what is served, and does no I/O. `loading` has the steps of each request. `threads`
and `tasks` each wait for those steps in their own way, and `base` has what those two share.
"""
