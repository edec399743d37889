"""Real campaigns, replayed from their saved proposals. docs/results.md has the method."""
