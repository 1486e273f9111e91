"""Instructions, memory and machine code."""
