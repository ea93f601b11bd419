"""Universal Dependencies treebanks by name, as in `ud:French-GSD/dev@2.16`."""
