"""Making environments, stepping them and putting them back where they were."""
