"""What every layer above the engine shares: errors, files, paths and settings."""
