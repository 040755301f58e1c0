"""Write a backup of a pool's volumes, restore one, and repair a damaged queue."""
