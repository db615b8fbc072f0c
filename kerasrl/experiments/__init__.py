"""What is done with whole agents: building, loading, sweeping, showing, testing and exporting."""
