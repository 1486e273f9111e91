"""What the translator has in hand, and how that fares through branches and loops."""
