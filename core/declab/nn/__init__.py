"""Networks, optimisers, augmentation, randomness and hardware."""
