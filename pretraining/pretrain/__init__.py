"""Makes the pretrained weights that ridecast ships, from simulated demand alone."""
