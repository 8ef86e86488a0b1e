"""From disagreements to their causes, witnesses and conditions."""
