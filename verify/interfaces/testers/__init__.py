"""The testers of "How Far Must a Test Explore?", arXiv 2611.11899, on tables and on live objects."""
