"""One attempt at a request, its deadline and its connections, and when to try again."""
