# Those tests need large libraries, so they run only when they are named, as `make test-adapters` does.
collect_ignore = ["heavy"]
