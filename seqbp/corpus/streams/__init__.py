"""What every format shares: files as runs of lines, the choice of columns, and entries that can be written back."""
