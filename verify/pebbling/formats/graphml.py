"""GraphML. Nested graphs are flattened, and yEd's group boxes left out. Only plain, directed edges are read."""

from xml.parsers import expat

from verify.errors import InputError, located, quoted
from verify.pebbling.dag import UNDIRECTED, Builder, Dag, require_few_defaults
from verify.pebbling.formats.counting.documents import count_graphml
from verify.reading.notes import note

_HARMLESS = ("graphml", "port")
_YED = "http://www.yworks.com/xml/"


class _Reader:
    def __init__(self, skipped: int) -> None:
        self._skipped = skipped  # empty lines, which XML forbids before its declaration
        self.parser = expat.ParserCreate(namespace_separator=" ")
        self.parser.StartElementHandler, self.parser.EndElementHandler = self._open, self._close
        self.parser.EntityDeclHandler = self._entity
        self.nodes: dict[str, bool] = {}  # whether each is a value, and not just a box that yEd draws around others
        self.edges: list[tuple[int, str, str, dict[str, list[str]]]] = []  # each with its line, and its data
        self.edge_names: dict[str, str] = {}  # of the keys that edges may have, by id
        self.edge_defaults: dict[str, list[str]] = {}
        self.names: dict[str, str] = {}  # of the keys that nodes may have, by id
        self.defaults: dict[str, list[str]] = {}  # the pieces of text of each key's default
        self.data: dict[str, dict[str, list[str]]] = {}  # and of each node's data
        self._open_nodes: list[str] = []
        self._key = ""
        self.labels: dict[str, list[str]] = {}  # the text that yEd shows in each node
        self._is_drawn = False  # by yEd, where a node that holds others is only a box
        self._path: list[str] = []
        self._directed = [True]
        self._graphs = self._foreign = 0

    @property
    def line(self) -> int:
        return self.parser.CurrentLineNumber + self._skipped

    def _entity(self, *declaration: object) -> None:
        raise InputError("XML entities are not read")

    def _open(self, name: str, attributes: dict[str, str]) -> None:
        tag = name.rpartition(" ")[2]
        if not self._path and tag != "graphml":
            raise InputError(f"not GraphML: the outer element is {quoted(tag)}")
        self._path.append(tag)
        self._collect(tag, attributes)
        if name.startswith(_YED):
            self._is_drawn = True
            self._collect_label(tag, attributes)
        if self._foreign or tag in ("data", "key", "desc"):  # these may hold any XML
            self._foreign += 1
        elif tag == "graph":
            self._graphs += len(self._path) == 2
            if self._graphs > 1:
                raise InputError("a second graph begins; a file holds one")
            if self._path[-2] == "node" and self._is_drawn:
                self._leave_out_box(self._open_nodes[-1])
            elif self._path[-2] == "node" and self.nodes[self._open_nodes[-1]]:
                words = "a node that holds a graph is read as one more node, apart from those inside"
                note(words, self._open_nodes[-1], line=self.line)
            if "edgedefault" not in attributes:
                note("the graph has no edgedefault, and is read as directed", line=self.line)
            self._directed.append(attributes.get("edgedefault", "directed") == "directed")
        elif tag == "node":
            if (node := _attribute(attributes, "id")) in self.nodes:
                raise InputError(f"node {quoted(node)} is repeated")
            self.nodes[node] = True
            if "yfiles.foldertype" in attributes:
                self._leave_out_box(node)
            self._open_nodes.append(node)
        elif tag == "edge":
            if not (attributes["directed"] in ("true", "1") if "directed" in attributes else self._directed[-1]):
                raise InputError(f'{UNDIRECTED}; set edgedefault="directed"')
            ends = _attribute(attributes, "source"), _attribute(attributes, "target")
            self.edges.append((self.line, *ends, {}))
        elif tag in ("hyperedge", "locator"):
            raise InputError(f"a {tag} is not read; write plain edges in this file")
        elif tag not in _HARMLESS:
            note("an element is not read", tag, line=self.line)

    def _leave_out_box(self, node: str) -> None:
        if self.nodes[node]:
            note("a group box is no node", node, line=self.line)
        self.nodes[node] = False

    def _collect_label(self, tag: str, attributes: dict[str, str]) -> None:
        """yEd writes a NodeLabel, and yEd Live a Label with its Text. Of several, the first that has text counts."""
        if tag in ("NodeLabel", "Label", "Label.Text") and self._path[-self._foreign - 2 : -self._foreign] == [
            "node",
            "data",
        ]:
            pieces = self.labels.setdefault(self._open_nodes[-1], [])
            if not "".join(pieces).strip():
                pieces.append(attributes.get("Text", ""))
                self.parser.CharacterDataHandler = pieces.append

    def _collect(self, tag: str, attributes: dict[str, str]) -> None:
        """Have the text of this element kept, if it is the value of an attribute."""
        pieces: list[str] | None = None
        if tag == "key" and not self._foreign:
            self._key = attributes.get("id", "")
            if attributes.get("for", "all") in ("node", "all"):
                self.names[self._key] = attributes.get("attr.name", self._key)
            if attributes.get("for") != "node":
                self.edge_names[self._key] = attributes.get("attr.name", self._key)
        elif self._path[-2:] == ["key", "default"] and self._foreign == 1:
            pieces = []
            if self._key in self.names:
                self.defaults[self._key] = pieces
            elif self._key in self.edge_names:
                self.edge_defaults[self._key] = pieces
            require_few_defaults(max(len(self.defaults), len(self.edge_defaults)))
        elif self._path[-2:] == ["edge", "data"] and not self._foreign:
            pieces = self.edges[-1][3][attributes.get("key", "")] = []
        elif self._path[-2:] == ["node", "data"] and not self._foreign:
            pieces = self.data.setdefault(self._open_nodes[-1], {})[attributes.get("key", "")] = []
        self.parser.CharacterDataHandler = None if pieces is None else pieces.append

    def _close(self, name: str) -> None:
        tag, self.parser.CharacterDataHandler = self._path.pop(), None
        if self._foreign:
            self._foreign -= 1
        elif tag == "graph":
            self._directed.pop()
        elif tag == "node":
            self._open_nodes.pop()


def _attribute(attributes: dict[str, str], key: str) -> str:
    if key not in attributes:
        raise InputError(f"the element has no {quoted(key)}")
    return attributes[key]


def _values(names: dict[str, str], texts: dict[str, list[str]]) -> dict[str, str]:
    return {names.get(key, key): "".join(pieces) for key, pieces in texts.items()}


def from_graphml(text: str) -> Dag:
    count_graphml(text)
    body = text.lstrip()
    reader = _Reader(text.count("\n", 0, len(text) - len(body)))
    try:
        reader.parser.Parse(body, True)
    except expat.ExpatError as error:
        raise InputError(f"line {reader.line}: not valid XML: {expat.ErrorString(error.code)}") from None
    except InputError as error:
        raise InputError(f"line {reader.line}: {error}") from None
    builder = Builder(node for node, is_value in reader.nodes.items() if is_value)
    for node in map(str, builder.places):
        builder.describe(node, {"label": "".join(reader.labels.get(node, ()))})
        builder.describe(node, _values(reader.names, reader.defaults | reader.data.get(node, {})))
    for line, tail, head, data in reader.edges:
        with located(f"line {line}"):
            for end in (tail, head):
                if not reader.nodes.get(end, True):
                    box = " ".join("".join(reader.labels.get(end, ())).split()) or end
                    raise InputError(f"the edge ends at the group box {quoted(box)}; draw it to the nodes inside")
            if data or reader.edge_defaults:
                builder.describe_edge(tail, head, _values(reader.edge_names, reader.edge_defaults | data))
            builder.link_declared(tail, head)
    return builder.dag()
