"""The input tokens of a chain, under two ways of prompting."""

from dataclasses import asdict, dataclass
from fractions import Fraction
from typing import TYPE_CHECKING, Any

from verify.costs import laws
from verify.costs.chain import MAX_STEPS
from verify.costs.results import charts
from verify.costs.wording import amount, given
from verify.errors import InputError, counted, located
from verify.exact import Number, nonnegative, spelled, whole
from verify.reading.amounts import scaled
from verify.reading.files import FileName
from verify.rendering.report import FORMAT, Block, Cell, Grid, Result

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_LAWS = {
    "replay": (laws.REPLAY_TOKENS, laws.REPLAY_CACHED),
    "dependencies": (laws.DEPENDENCY_TOKENS, laws.DEPENDENCY_CACHED),
}
_NAMES = {"replay": "full-history replay", "dependencies": "dependencies only"}


@dataclass(frozen=True)
class Tokens:
    """Of `input_tokens`, a prefix cache serves `cached_tokens`. `charged_tokens` counts those at the cache's price."""

    input_tokens: int
    cached_tokens: int
    charged_tokens: float


def _tokens(way: str, sizes: dict[str, int], cache_price: Fraction) -> Tokens:
    sent, cached = (int(law.exactly(**sizes)) for law in _LAWS[way])
    return Tokens(sent, cached, float(sent - cached + cache_price * cached))


@dataclass(frozen=True, repr=False)
class Traffic(Result):
    """What `traffic` returns: the input tokens of a chain under two ways of prompting.

    Attributes
    ----------
    replay, dependencies : Tokens
        What is sent if each prompt replays the whole history, and if it holds only what its step reads.
    ratio, cached_ratio : float
        The first over the second, without and with a prefix cache.

    Examples
    --------
    >>> traffic(16, 100).ratio
    8.5
    """

    replay: Tokens
    dependencies: Tokens
    _sizes: dict[str, int]
    _cache_price: Fraction

    @property
    def ratio(self) -> float:
        return self.replay.input_tokens / self.dependencies.input_tokens

    @property
    def cached_ratio(self) -> float:
        return self.replay.charged_tokens / self.dependencies.charged_tokens

    @property
    def assumptions(self) -> list[str]:
        p, u, b, d = (self._sizes[name] for name in "pubd")
        return [
            f"Each call sends a fixed prompt of {counted(p, 'token')}, and {u:,} more for its own step.",
            f"The input and each result take {counted(b, 'token')}. A step reads the last {d:,} of them.",
            "A replay also sends all earlier steps and results, so each prompt begins with the one before.",
            f"A cached token costs {given(self._cache_price)} of a fresh one.",
            "The cache never expires, and writing to it is free.",
            "With dependencies only, the cache serves the fixed prompt and no more.",
        ]

    def to_json(self) -> dict[str, Any]:
        names = ("steps", "prompt_tokens", "step_tokens", "block_tokens", "dependencies")
        inputs = dict(zip(names, (self._sizes[symbol] for symbol in "npubd"), strict=True))
        return {
            "format": FORMAT,
            **{way: asdict(getattr(self, way)) for way in _LAWS},
            "ratio": self.ratio,
            "cached_ratio": self.cached_ratio,
            "laws": [{"text": law.text, "latex": law.latex} for law, _ in _LAWS.values()],
            "inputs": inputs | {"cache_price": spelled(self._cache_price)},
            "assumptions": self.assumptions,
        }

    def plot(self, path: FileName | None = None) -> "Figure":
        """Draw the tokens sent so far, step by step. Returns the figure."""
        n, curves = self._sizes["n"], {}
        for way, name in _NAMES.items():
            points = [
                (k, _tokens(way, self._sizes | {"n": k}, self._cache_price))
                for k in sorted({1 + (n - 1) * j // 100 for j in range(101)})
            ]
            curves[name] = [(k, float(tokens.input_tokens)) for k, tokens in points]
            curves[f"{name}, cached"] = [(k, tokens.charged_tokens) for k, tokens in points]
        return charts.draw(
            path, self._headline, [charts.Panel("steps", "input tokens", curves, [], log_y=self.ratio > 30)]
        )

    @property
    def _headline(self) -> str:
        plain, cached = amount(self.ratio, 3), amount(self.cached_ratio, 3)
        return f"Replay sends {plain} times the tokens, and costs {cached} times as much with caching"

    def _formulas(self) -> list[str]:
        return [law.latex for law, _ in _LAWS.values()]

    def _summary(self) -> dict[str, Cell]:
        sent = {way: getattr(self, way).input_tokens for way in _LAWS}
        return {**sent, "ratio": self.ratio, "cached_ratio": self.cached_ratio}

    def _curves(self) -> dict[str, Fraction | float]:
        return {name: getattr(self, way).input_tokens for way, name in _NAMES.items()}

    def _blocks(self, limit: int | None) -> list[Block]:
        rows = [
            [name, f"{tokens.input_tokens:,}", f"{tokens.cached_tokens:,}", amount(tokens.charged_tokens)]
            for name, tokens in zip(_NAMES.values(), (self.replay, self.dependencies), strict=True)
        ]
        table = Grid(["prompting", "input tokens", "cached", "charged with caching"], rows)
        return [self._headline, table, "This assumes:", Grid([], [["-", line] for line in self.assumptions])]


def traffic(
    steps: Number,
    block_tokens: Number,
    *,
    prompt_tokens: Number = 0,
    step_tokens: Number = 0,
    dependencies: Number = 1,
    cache_price: Number = "1/10",
) -> Traffic:
    """The input tokens of a chain, if each prompt replays the whole history and if it holds only what its step reads.

    Parameters
    ----------
    steps : int
        The length of the chain.
    block_tokens : int
        The tokens of the chain's input, and of each result.
    prompt_tokens : int
        The tokens of the fixed prompt that every call sends.
    step_tokens : int
        The tokens of each step's own instructions.
    dependencies : int
        How many of the latest results a step reads.
    cache_price : number
        The price of a cached token, as a share of a fresh one.

    Returns
    -------
    Traffic
        The tokens of both ways, with and without a prefix cache, and their ratios.

    Raises
    ------
    InputError
        If an argument is of the wrong kind or out of range.

    Examples
    --------
    >>> result = traffic(16, 100)
    >>> result.replay.input_tokens, result.dependencies.input_tokens
    (13600, 1600)
    """
    sizes = {}
    for symbol, name, value, least in (
        ("n", "steps", steps, 1),
        ("b", "block_tokens", block_tokens, 1),
        ("p", "prompt_tokens", prompt_tokens, 0),
        ("u", "step_tokens", step_tokens, 0),
        ("d", "dependencies", dependencies, 1),
    ):
        with located(name):
            sizes[symbol] = whole(scaled(value) if name.endswith("tokens") else value, least, MAX_STEPS)
    with located("cache_price"):
        if (price := nonnegative(cache_price)) > 1:
            raise InputError("it is a share of the price of a fresh token, so 1 at most")
    return Traffic(_tokens("replay", sizes, price), _tokens("dependencies", sizes, price), sizes, price)
