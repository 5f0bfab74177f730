"""Element maths that is written once, and the compiler, cache and threads that run it."""
