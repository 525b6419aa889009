"""A project on disk: making a new one, upgrading an old one, and the stages of its pipeline."""
