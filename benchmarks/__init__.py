"""Speed, memory and growth, beside peers. `make bench ARGS=--help` lists the modes."""
