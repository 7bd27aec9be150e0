"""What `make bench` times. Each part yields the rows of one table."""
