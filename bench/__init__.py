"""The benchmark harness. Run it with `./dev bench`."""
