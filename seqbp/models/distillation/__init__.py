"""Distillation: a CRF that learns from a corpus, and from a stream of raw text that a teacher has labelled."""
