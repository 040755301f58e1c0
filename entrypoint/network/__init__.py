"""How nodes and clients reach each other: the link to the head, the broker, and the client port."""
