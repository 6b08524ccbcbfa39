name: karate
