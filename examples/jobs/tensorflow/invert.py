#!/usr/bin/env python
import tensorflow as tf

size = 500
matrix = tf.random.stateless_normal((size, size), seed=(1, 2), dtype=tf.float64)
product = matrix @ tf.linalg.inv(matrix)
error = float(tf.reduce_max(tf.abs(product - tf.eye(size, dtype=tf.float64))))

print("GPUs:", [device.name for device in tf.config.list_physical_devices("GPU")] or "none")
print("ran on", product.device)
print(f"largest error {error:.1e}")
raise SystemExit(error > 1e-6)
