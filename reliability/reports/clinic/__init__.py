"""What a clinic has kept, and how it turned out."""
