filter: first_order
