"""Trading one asset or a portfolio on recorded or synthetic prices."""
