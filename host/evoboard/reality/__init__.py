"""From the model to the real machine: fitting a plant to logs, and evolving within a budget of episodes."""
