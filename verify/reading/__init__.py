"""The one layer between users' files and names, and the subjects."""
