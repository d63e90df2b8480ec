"""The benchmarks' web: generated pages and pictures, and the loopback origin that serves them."""
