"""The folders that laptops send with their jobs. Each is kept in its owner's home until its results have gone back."""
