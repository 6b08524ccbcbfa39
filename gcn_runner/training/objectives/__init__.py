"""What training minimizes. There is a module for each kind of target, and `catalog.py` chooses among them."""
