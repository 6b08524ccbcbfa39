"""What is predicted. Only this package knows whether that is a class, a number or something else. It needs no torch."""
