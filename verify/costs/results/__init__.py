"""The answers, with their reports and charts."""
