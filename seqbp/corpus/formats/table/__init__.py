"""Files with a token on each row: column files, CSV and TSV."""
