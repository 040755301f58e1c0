"""What the chart runs beside the nodes: the autoscaler, and the test."""
