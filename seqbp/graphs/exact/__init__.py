"""Exact inference on any factor graph, by the junction tree algorithm (Lauritzen and Spiegelhalter, 1988).

`moral` and `triangulation` find the cliques, and `junction` joins them in a tree. `cliques` makes that tree an
edge kind of the engine, with `projection` as its arithmetic. `solver` runs the sweeps for `posterior`'s queries.
"""
