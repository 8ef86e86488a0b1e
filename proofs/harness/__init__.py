"""Statements of "Harnessing LLMs as Agents: What Does It Cost?", arXiv 2610.02488, as a summary of it gives them."""


def source(place: str) -> str:
    return f'"Harnessing LLMs as Agents: What Does It Cost?", arXiv 2610.02488, {place}'
