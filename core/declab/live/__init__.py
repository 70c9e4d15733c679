"""A run that is being steered, and one visitor's runs."""
