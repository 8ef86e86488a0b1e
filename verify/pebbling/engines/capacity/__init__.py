"""The least context, or the least memory, with which a game finishes. Start at `solving`."""
