"""What people look at: figures, and summaries for the terminal."""
