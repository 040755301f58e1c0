"""What a node is told. declarations.py has each setting, once."""
