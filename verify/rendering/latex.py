r"""Plain text as LaTeX that pdflatex sets with no package, and an estimate of its width.

No character is left to act as markup. One that LaTeX's own fonts lack is spelled as its code point.

>>> print(escaped("γ₁ ≤ 5% of \\x, 李"))
$\gamma$$_1$ $\le$ 5\% of \textbackslash{}x, {[}U+674E]
"""

import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache

from verify.errors import printable


def _commands(pairs: str) -> dict[str, str]:
    return {pair[0]: "\\" + pair[1:] for pair in pairs.split()}


_MATH = _commands(
    "αalpha βbeta γgamma δdelta εvarepsilon ϵepsilon ζzeta ηeta θtheta ϑvartheta ιiota κkappa λlambda μmu µmu νnu ξxi "
    "πpi ϖvarpi ρrho ϱvarrho σsigma ςvarsigma τtau υupsilon φvarphi ϕphi χchi ψpsi ωomega ΓGamma ΔDelta ΘTheta ΛLambda "
    "ΞXi ΠPi ΣSigma ΥUpsilon ΦPhi ΨPsi ΩOmega ℓell ∞infty ≤le ≥ge ≠ne ≈approx ≡equiv ∼sim ≃simeq ≅cong ≪ll ≫gg ∝propto "
    "∈in ∉notin ∋ni ⊂subset ⊃supset ⊆subseteq ⊇supseteq ∪cup ∩cap ∖setminus ∅emptyset ∀forall ∃exists ¬neg ∧wedge ∨vee "
    "→to ←gets ↔leftrightarrow ⇒Rightarrow ⇐Leftarrow ⇔Leftrightarrow ↦mapsto ↑uparrow ↓downarrow ×times ÷div ±pm ∓mp "
    "·cdot ⋅cdot ∘circ •bullet ∗ast ⊕oplus ⊗otimes √surd ∑sum ∏prod ∫int ∂partial ∇nabla ⌈lceil ⌉rceil ⌊lfloor ⌋rfloor "
    "⟨langle ⟩rangle ∣mid ∥parallel ‖| ⊥bot ⊤top ⊢vdash ⊨models ⋯cdots †dagger §mathsection ¶mathparagraph $$"
) | {"−": "-", "′": "'", "″": "''", "°": r"^\circ"}
_TEXT = _commands("&& %% ## __ {{ }} ßss{} æae{} ÆAE{} œoe{} ŒOE{} øo{} ØO{} łl{} ŁL{} ıi{} £pounds{} …ldots{}") | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r"\texttt{\char34}",
    "[": "{[}",  # at the start of a row, this and the star would belong to the line break before
    "*": "{*}",
    "–": "{--}",
    "—": "{---}",
    "‘": "{`}",
    "’": "{'}",
    "“": "{``}",
    "”": "{''}",
}
_ACCENTS = {  # on a letter, and on a symbol
    "\u0300": ("`", "grave"),
    "\u0301": ("'", "acute"),
    "\u0302": ("^", "hat"),
    "\u0303": ("~", "tilde"),
    "\u0304": ("=", "bar"),
    "\u0306": ("u", "breve"),
    "\u0307": (".", "dot"),
    "\u0308": ('"', "ddot"),
    "\u030a": ("r", ""),
    "\u030b": ("H", ""),
    "\u030c": ("v", "check"),
    "\u0327": ("c", ""),
}
_LIGATURES = {"--", "''", "``", "!`", "?`", ",,"}
# In units of the font's size: Computer Modern's, rounded up. All other characters count as its widest.
_WIDTHS = {
    character: width
    for width, characters in [
        (0.28, "il.,:;!'`|[]′·"),
        (0.34, " fj-"),
        (0.4, "trsI()"),
        (0.45, "cez⌈⌉⌊⌋"),
        (0.5, "ag0123456789/*$?{}\\~^_"),
        (0.56, 'bdhknopquvxyJS"'),
        (0.79, "wABCDEFGHKLNOPQRTUVXYZ+=<>@&−≤≥≠αβγδεζηθλμνξπρστφχψωℓ"),
        (0.92, "mM#%"),
    ]
    for character in characters
}


def escaped(text: str) -> str:
    return "".join(source for source, _ in letters(text))


def width(text: str) -> float:
    """In units of the font's size, and rather too much than too little."""
    return sum(size for _, size in letters(text))


def lacking(text: str) -> str:
    """The characters that are spelled as code points."""
    return "".join(dict.fromkeys(c for letter in _split(text) if _letter(letter) is None for c in letter))


def letters(text: str) -> Iterator[tuple[str, float]]:
    """The source and the width of each character, with its accents."""
    before = ""
    for letter in _split(text):
        if (known := _letter(letter)) is None:
            for character in letter:
                yield from letters(character if _letter(character) else f"[U+{ord(character):04X}]")
        elif before + letter == "D∞":  # the distance with added states
            yield r"$^\infty$", known[1]
        else:
            yield "{}" * (before + letter in _LIGATURES) + known[0], known[1]
        before = letter


def display(formula: str) -> str:
    r"""One of our own formulas on a line of its own.

    >>> print(display(r"γ = \operatorname{min}(a, b)"))
    \[ {\gamma} = \mathrm{min}(a, b) \]
    """
    source = "".join(c if c.isascii() else f"{{{_MATH[c]}}}" for c in formula).replace(r"\operatorname", r"\mathrm")
    return rf"\[ {source} \]" if len(source) < 160 else rf"{{\fontsize{{8}}{{10}}\selectfont \[ {source} \]}}"


def _split(text: str) -> list[str]:
    return re.findall(".[\u0300-\u036f]*", unicodedata.normalize("NFC", printable(text)))


@lru_cache(maxsize=1024)
def _letter(letter: str) -> tuple[str, float] | None:
    size = _WIDTHS.get(letter, 1.06)
    if letter in _MATH:
        return f"${_MATH[letter]}$", size + 0.4 * (letter in "≠∉⊨⋯")
    if letter in _TEXT or letter.isascii():
        return _TEXT.get(letter, letter), size + 0.4 * (letter == "…")
    base, *marks = list(unicodedata.normalize("NFD", letter))
    if len(marks) == 1 and marks[0] in _ACCENTS:
        on_letter, on_symbol = _ACCENTS[marks[0]]
        if base.isascii() and base.isalpha():
            dotless = "\\" * (base in "ij" and on_letter != "c") + base
            return f"\\{on_letter}{{{dotless}}}", max(0.5, _WIDTHS.get(base, size))
        if base in _MATH and base.isalpha() and on_symbol:
            return f"$\\{on_symbol}{{{_MATH[base]}}}$", size
    if len(letter) == 1 and (script := re.fullmatch(r"<(sub|super)> (\w+)", unicodedata.decomposition(letter))):
        plain = chr(int(script[2], 16))
        if plain.isascii() or plain in _MATH:
            return f"${'_' if script[1] == 'sub' else '^'}{_MATH.get(plain, plain)}$", 0.65 if plain.isdigit() else size
    return None
