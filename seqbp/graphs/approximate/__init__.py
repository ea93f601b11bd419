"""Approximate inference: loopy belief propagation, mean field and Gibbs sampling."""
