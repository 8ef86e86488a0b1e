"""Classes as users write them."""

import decimal
import enum

import verify


class Twist:
    """Figure 2: every read is right, and a hidden bit toggles when `first` changes while `second` is set."""

    def __init__(self):
        self._first, self.second, self._hidden = False, False, False

    @property
    def first(self):
        return self._first

    @first.setter
    def first(self, value):
        self._hidden ^= self.second and value != self._first
        self._first = value


class Mode(enum.Enum):
    READ, WRITE = "r", "w"


class Config:
    def __init__(self):
        self.debug, self.mode, self.level, self.tags = False, Mode.READ, 10, {"seen": []}


class Chatty(Config):
    def __setattr__(self, name, value):
        super().__setattr__(name, value)
        if name == "level" and value == 30:
            self.debug = False


class Wide:
    def __init__(self):
        for k in range(64):
            setattr(self, f"flag{k}", False)


twist = verify.Subject.from_attributes(Twist, first=bool, second=(False, True))
wide = verify.Subject.from_attributes(Wide, {f"flag{k}": bool for k in range(64)})
wide_by_hand = verify.Subject(
    new=lambda: [False] * 64,
    variables={
        f"flag{k}": (lambda bits, k=k: bits[k], lambda bits, on, k=k: bits.__setitem__(k, on)) for k in range(64)
    },
    state=tuple,
)


def contexts(**lists):
    """A `decimal.Context` with six settings. Each list holds its setting's default."""
    roundings = [value for name, value in vars(decimal).items() if name.startswith("ROUND_")]
    return verify.Subject.from_attributes(decimal.Context, rounding=roundings, **lists, capitals=(0, 1), clamp=(0, 1))


def settings_of(context):
    return context.rounding, context.prec, context.Emin, context.Emax, context.capitals, context.clamp


decimal_even = contexts(prec=range(20, 30), Emin=[-999999, *range(-9, 0)], Emax=[999999, *range(1, 8)])
decimal_long = contexts(prec=range(1, 101), Emin=[-999999, -9], Emax=[999999, 9, 99, 999])
decimal_even_by_hand = decimal_even.with_options(state=settings_of)
decimal_long_by_hand = decimal_long.with_options(state=settings_of)
