"""How Python objects are laid out as words, and packed into them."""
