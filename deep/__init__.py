"""Networks, their training, and the shipped model. Importing this package loads no torch."""
