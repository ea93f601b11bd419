"""Approximate inference: loopy belief propagation, mean field and Gibbs sampling.

`beliefs` has the three methods. Belief propagation is `updates`, which sends a node's messages, and `schedules`.
"""
