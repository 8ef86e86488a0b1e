"""The way to the proofs in Lean: building them, and running their checker on a certificate."""
