"""Start jobs quickly, at a low cost in CPU. config.d/60-speed.conf has the knobs."""
