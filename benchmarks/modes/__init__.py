"""Each mode is one coroutine function of a `Bench`, and prints its own tables."""
