"""The machine: a context of C slots, a memory of S, and a charge for every step between them."""

from collections.abc import Callable, Hashable, Iterable, Mapping
from copy import deepcopy
from dataclasses import asdict
from typing import Any

from verify.errors import InputError, counted, located, quoted
from verify.exact import Number, whole
from verify.machine.blocks import Block, Event, MachineError, Meter, Origin
from verify.reading.arguments import mapping_of, refuse, require_choice, require_flags, require_function

INTERFACES = ("ram", "tape", "stack")
Content = tuple[Any, Origin]
Oracle = Callable[..., Any]
_END = object()


def _length(value: object) -> int:
    return len(value) if isinstance(value, str | bytes) else 1


class Machine:
    """The metered machine. A controller is ordinary Python that calls its methods.

    It holds `Block`s, and sees a value only by `observe`. A step that breaks a rule raises `MachineError`.

    Parameters
    ----------
    context : int
        C, the slots of context.
    memory : int, optional
        S, the slots of memory. By default it is unbounded.
    interface : {"ram", "tape", "stack"}
        How memory is reached.
    read_only : bool
        Whether stores and deletions are forbidden.
    stream : iterable
        Input that arrives once.
    stored : dict or iterable
        Input that is in memory at the start: by address, or from address 0 or the bottom of the stack.
    constants : dict, optional
        Values that the controller may bring into context by name, for nothing.
    model, tool, verifier : callable, optional
        Each is called with an opcode and the values of the blocks given.
    symbols : callable
        Measures a value. By default text counts by its length, and all else as 1.
    on_output : callable, optional
        Takes each value that is emitted, in place of the list `outputs`.
    trace : bool
        Whether every step is kept in `events`.

    Raises
    ------
    InputError
        If an argument is bad, or what is stored does not fit.

    Examples
    --------
    >>> machine = Machine(3, 0, stream=[2, 3], model=lambda opcode, a, b: a * b)
    >>> machine.emit(machine.call("times", machine.input(), machine.input()))
    >>> machine.outputs, machine.meter.model_calls
    ([6], 1)
    """

    def __init__(
        self,
        context: Number,
        memory: Number | None = None,
        *,
        interface: str = "ram",
        read_only: bool = False,
        stream: Iterable[Any] = (),
        stored: Mapping[Any, Any] | Iterable[Any] = (),
        constants: Mapping[Any, Any] | None = None,
        model: Oracle | None = None,
        tool: Oracle | None = None,
        verifier: Oracle | None = None,
        symbols: Callable[[Any], int] = _length,
        on_output: Callable[[Any], object] | None = None,
        trace: bool = False,
    ) -> None:
        with located("context"):
            self._slots = whole(context)
        with located("memory"):
            self._cells = None if memory is None else whole(memory)
        require_choice("interface", interface, INTERFACES)
        require_flags(read_only=read_only, trace=trace)
        require_function("symbols", symbols)
        for name, function in {"model": model, "tool": tool, "verifier": verifier, "on output": on_output}.items():
            require_function(name, function, optional=True)
        for name, values in {"stream": stream, "stored": stored}.items():
            if not isinstance(values, Iterable) and not hasattr(values, "__getitem__"):
                refuse(name, "a sequence of values", values)
        pairs = stored.items() if isinstance(stored, Mapping) else enumerate(stored)
        self._memory: dict[Hashable, Content] = {at: (value, Origin("input", at)) for at, value in pairs}
        if self._cells is not None and len(self._memory) > self._cells:
            raise InputError(f"stored: {counted(len(self._memory), 'value')} do not fit a memory of {self._cells:,}")
        if interface != "ram" and set(self._memory) != set(range(len(self._memory))):
            raise InputError(f"stored: a {interface} is filled from a sequence")
        self._interface, self._read_only, self._head = interface, read_only, 0
        self._stream, self._arrived, self._constants = iter(stream), 0, dict(mapping_of("constants", constants))
        self._oracles, self._symbols = {"model": model, "tool": tool, "verifier": verifier}, symbols
        self._context: dict[Block, Content] = {}
        self._counts = asdict(Meter(peak_memory=len(self._memory)))
        self.outputs: list[Any] = []  # stays empty if `on_output` takes them
        self._output = on_output or self.outputs.append
        self.events: list[Event] | None = (
            [Event("start", origin) for _, origin in self._memory.values()] if trace else None
        )

    @property
    def meter(self) -> Meter:
        return Meter(**self._counts)

    @property
    def room(self) -> int:
        """The free slots of context."""
        return self._slots - len(self._context)

    def input(self, position: int | None = None) -> Block:
        """The next block of the stream. `position`, counted from 0, says which one that is meant to be."""
        if position is not None and position != self._arrived:
            cause = "has been read, and a stream cannot be read again" if position < self._arrived else "is not next"
            raise MachineError(f"block {position} of the stream {cause}")
        self._require_room("an input")
        if (value := next(self._stream, _END)) is _END:
            raise MachineError(
                f"the stream has ended after {counted(self._arrived, 'block')}, and cannot be read again"
            )
        self._arrived += 1
        return self._hold("input", (value, Origin("input", self._arrived - 1)))

    def constant(self, name: Hashable) -> Block:
        if name not in self._constants:
            raise MachineError(f"the constant {quoted(name)} was not declared")
        self._require_room("a constant")
        return self._hold("constant", (self._constants[name], Origin("constant", name)))

    def copy(self, block: Block) -> Block:
        content = self._content(block)
        self._require_room("a copy")
        return self._hold("copy", content)

    def call(self, opcode: Hashable, *blocks: Block, over: Block | None = None) -> Block:
        """Ask the model. Its answer takes a free slot, or that of the argument `over`."""
        return self._produce("model", opcode, blocks, over)

    def tool(self, opcode: Hashable, *blocks: Block, over: Block | None = None) -> Block:
        return self._produce("tool", opcode, blocks, over)

    def verify(self, opcode: Hashable, *blocks: Block) -> bool:
        """Ask the verifier, whose verdict is no block."""
        contents = [self._content(block) for block in blocks]
        verdict = bool(self._ask("verifier", opcode, contents))
        self._note("verifier", None, contents)
        return verdict

    def observe(self, block: Block) -> Any:
        """A copy of the value, for the controller to decide by."""
        value, origin = self._content(block)
        self._counts["observations"] += origin.kind == "input"
        self._note("observe", origin)
        return deepcopy(value)

    def origin(self, block: Block) -> Origin:
        return self._content(block)[1]

    def emit(self, block: Block) -> None:
        value, origin = self._content(block)
        self._counts["observations"] += origin.kind == "input"
        self._note("emit", origin)
        self._output(value)

    def evict(self, *blocks: Block) -> None:
        for block in blocks:
            self._note("evict", self._content(block)[1])
            del self._context[block]
            block._gone = True

    def load(self, address: Hashable) -> Block:
        """Copy a cell into context. On a tape the head goes there first."""
        self._require_cell(address)
        self._require_room("a load")
        self._transfer(address)
        return self._hold("load", self._memory[address])

    def store(self, block: Block, address: Hashable) -> None:
        """Copy a block to a cell, in place of what was there."""
        self._require_interface("store", ("ram", "tape"))
        if self._interface == "tape" and not (type(address) is int and 0 <= address < (self._cells or address + 1)):
            raise MachineError(f"the tape has no cell {quoted(address)}")
        self._write(block, address)

    def delete(self, address: Hashable) -> None:
        self._require_cell(address)
        self._require_writable()
        self._note("delete", self._memory.pop(address)[1])

    def push(self, block: Block) -> None:
        """Copy a block to the top of the stack."""
        self._require_interface("push", ("stack",))
        self._write(block, len(self._memory))

    def pop(self) -> Block:
        """Move the top of the stack into context."""
        self._require_interface("pop", ("stack",))
        if not self._memory:
            raise MachineError("the stack is empty")
        self._require_room("a pop")
        self._transfer(None)
        block = self._hold("load", content := self._memory.pop(len(self._memory) - 1))
        self._note("delete", content[1])
        return block

    def _content(self, block: Block) -> Content:
        if type(block) is Block and (content := self._context.get(block)):
            return content
        if type(block) is Block and getattr(block, "_gone", False):
            raise MachineError("this block has been evicted; load it or make it again")
        shown = "this block" if isinstance(block, Block) else f"a {type(block).__name__}"
        raise MachineError(f"{shown} is not the machine's: blocks come from input, a declared constant, or a call")

    def _require_room(self, what: str) -> None:
        if len(self._context) >= self._slots:
            raise MachineError(
                f"{what} would overfill the context of {counted(self._slots, 'slot')}; evict a block first"
            )

    def _require_interface(self, op: str, allowed: tuple[str, ...]) -> None:
        if self._interface not in allowed:
            raise MachineError(f"the memory is a {self._interface}, which has no {op}")

    def _require_cell(self, address: Hashable) -> None:
        self._require_interface("addresses", ("ram", "tape"))
        if address not in self._memory:
            raise MachineError(f"memory holds nothing at {quoted(address)}")

    def _require_writable(self) -> None:
        if self._read_only:
            raise MachineError("the memory is read-only")

    def _hold(
        self, op: str, content: Content, arguments: list[Content] | None = None, replaced: Origin | None = None
    ) -> Block:
        self._context[block := Block()] = content
        if len(self._context) > self._counts["peak_context"]:
            self._counts["peak_context"] += 1
        self._note(op, content[1], arguments, replaced)
        return block

    def _write(self, block: Block, address: Hashable) -> None:
        content, old = self._content(block), self._memory.get(address)
        self._require_writable()
        if old is None and self._cells is not None and len(self._memory) >= self._cells:
            raise MachineError(f"this would overfill the memory of {counted(self._cells, 'slot')}")
        self._transfer(address)
        self._memory[address] = content
        self._counts["peak_memory"] = max(self._counts["peak_memory"], len(self._memory))
        self._note("store", content[1], None, old[1] if old else None)

    def _transfer(self, address: Any) -> None:
        self._counts["transfers"] += 1
        if self._interface == "tape":
            self._counts["head_moves"] += abs(address - self._head)
            self._head = address

    def _ask(self, kind: str, opcode: Hashable, contents: list[Content]) -> Any:
        if (oracle := self._oracles[kind]) is None:
            raise MachineError(f"this machine has no {kind}")
        answer, counts = oracle(opcode, *[value for value, _ in contents]), self._counts
        counts[f"{kind}_calls"] += 1
        if kind == "model":
            counts["symbols_in"] += sum([self._symbols(value) for value, _ in contents])
            counts["symbols_out"] += self._symbols(answer)
        else:
            counts["observations"] += sum(origin.kind == "input" for _, origin in contents)
        return answer

    def _produce(self, kind: str, opcode: Hashable, blocks: tuple[Block, ...], over: Block | None) -> Block:
        contents = [self._content(block) for block in blocks]
        if over is None:
            self._require_room(f"the {kind}'s answer")
        elif over not in blocks:
            raise MachineError("an answer can take the slot only of one of the call's arguments")
        answer, replaced = self._ask(kind, opcode, contents), None
        if over is not None:
            replaced, over._gone = self._context.pop(over)[1], True
        return self._hold(kind, (answer, Origin(kind, opcode)), contents, replaced)

    def _note(
        self, op: str, origin: Origin | None, arguments: list[Content] | None = None, replaced: Origin | None = None
    ) -> None:
        if self.events is not None:
            self.events.append(Event(op, origin, tuple(source for _, source in arguments or ()), replaced))
