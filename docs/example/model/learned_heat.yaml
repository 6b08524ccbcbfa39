filter: learned_heat.py:heat
degree: auto
t: 2.0  # where it starts
learn: [t]
K: 10  # leaves room for t to grow
