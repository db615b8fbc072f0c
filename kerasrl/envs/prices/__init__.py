"""Price files and frames, read into one clean form."""
