"""The chart's autoscaler, and what its commands need of Kubernetes."""
