"""The 45 numbered statements of "How Far Must a Test Explore?", arXiv 2611.11899."""


def source(statement: str) -> str:
    return f'"How Far Must a Test Explore?", arXiv 2611.11899, {statement}'
