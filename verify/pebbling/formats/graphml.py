"""GraphML. Nested graphs are flattened, and whatever is no plain directed edge is refused."""

from xml.parsers import expat

from verify.errors import InputError, located, quoted
from verify.pebbling.dag import UNDIRECTED, Builder, Dag, require_few_defaults


class _Reader:
    def __init__(self) -> None:
        self.parser = expat.ParserCreate(namespace_separator=" ")
        self.parser.StartElementHandler, self.parser.EndElementHandler = self._open, self._close
        self.parser.EntityDeclHandler = self._entity
        self.nodes: dict[str, bool] = {}  # whether each is a value, and not just a box that yEd draws around others
        self.edges: list[tuple[int, str, str]] = []
        self.names: dict[str, str] = {}  # of the keys that nodes may have, by id
        self.defaults: dict[str, list[str]] = {}  # the pieces of text of each key's default
        self.data: dict[str, dict[str, list[str]]] = {}  # and of each node's data
        self._open_nodes: list[str] = []
        self._key = ""
        self._path: list[str] = []
        self._directed = [True]
        self._graphs = self._foreign = 0

    def _entity(self, *declaration: object) -> None:
        raise InputError("XML entities are not read")

    def _open(self, name: str, attributes: dict[str, str]) -> None:
        tag = name.rpartition(" ")[2]
        if not self._path and tag != "graphml":
            raise InputError(f"not GraphML: the outer element is {quoted(tag)}")
        self._path.append(tag)
        self._collect(tag, attributes)
        if self._foreign or tag in ("data", "key", "desc"):  # these may hold any XML
            self._foreign += 1
        elif tag == "graph":
            self._graphs += len(self._path) == 2
            if self._graphs > 1:
                raise InputError("a second graph begins; a file holds one")
            self._directed.append(attributes.get("edgedefault", "directed") == "directed")
        elif tag == "node":
            if (node := _attribute(attributes, "id")) in self.nodes:
                raise InputError(f"node {quoted(node)} is repeated")
            self.nodes[node] = "yfiles.foldertype" not in attributes
            self._open_nodes.append(node)
        elif tag == "edge":
            if not (attributes["directed"] in ("true", "1") if "directed" in attributes else self._directed[-1]):
                raise InputError(f'{UNDIRECTED}; set edgedefault="directed"')
            ends = _attribute(attributes, "source"), _attribute(attributes, "target")
            self.edges.append((self.parser.CurrentLineNumber, *ends))
        elif tag in ("hyperedge", "locator"):
            raise InputError(f"a {tag} is not read; write plain edges in this file")

    def _collect(self, tag: str, attributes: dict[str, str]) -> None:
        """Have the text of this element kept, if it is the value of an attribute."""
        pieces: list[str] | None = None
        if tag == "key" and not self._foreign:
            self._key = attributes.get("id", "")
            if attributes.get("for", "all") in ("node", "all"):
                self.names[self._key] = attributes.get("attr.name", self._key)
        elif self._path[-2:] == ["key", "default"] and self._foreign == 1 and self._key in self.names:
            pieces = self.defaults[self._key] = []
            require_few_defaults(len(self.defaults))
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


def from_graphml(text: str) -> Dag:
    reader = _Reader()
    try:
        reader.parser.Parse(text.lstrip(), True)
    except expat.ExpatError as error:
        raise InputError(f"line {error.lineno}: not valid XML: {expat.ErrorString(error.code)}") from None
    except InputError as error:
        raise InputError(f"line {reader.parser.CurrentLineNumber}: {error}") from None
    linked = {node for _, *ends in reader.edges for node in ends}
    builder = Builder(node for node, is_value in reader.nodes.items() if is_value or node in linked)
    for node in map(str, builder.places):
        texts = reader.defaults | reader.data.get(node, {})
        builder.describe(node, {reader.names.get(key, key): "".join(pieces) for key, pieces in texts.items()})
    for line, tail, head in reader.edges:
        with located(f"line {line}"):
            builder.link_declared(tail, head)
    return builder.dag()
