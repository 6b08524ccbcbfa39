filter: heat.py:heat
degree: null  # not a polynomial, so it is applied in the eigenbasis
t: 2.0
