"""What the manual page of `symbola diff`, "Measuring ambiguity", says of its error floor."""
