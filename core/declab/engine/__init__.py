"""Settings, networks and the one training loop."""
