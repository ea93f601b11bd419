"""A pretrained encoder as one more scorer of a CRF. PyTorch is imported only when one is used."""
