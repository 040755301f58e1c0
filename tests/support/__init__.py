"""What the tests and the benchmark stand on: bases, images, pools and a cluster."""
