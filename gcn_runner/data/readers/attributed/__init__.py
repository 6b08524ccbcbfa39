"""Files whose nodes and edges have named attributes: GraphML, GEXF, GML and node-link JSON.

Each format's module makes a `Listing`. `selection` then leaves out captions and drawing data, and
`tables/attributes.py` reads the remaining attributes as the columns of two tables.

We parse these formats ourselves, since networkx refuses or misreads much of what igraph, Gephi, yEd and Neo4j write.
"""
