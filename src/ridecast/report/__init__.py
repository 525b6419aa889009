"""What people read: terminal output, CSV files, pictures and the HTML page."""
