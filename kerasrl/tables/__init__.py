"""Text tables as people and spreadsheets save them, for demonstrations and prices alike."""
