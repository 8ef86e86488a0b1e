"""Labels for people, where a tool has only numbered its nodes.

The ids stay the nodes' names in JSON, in certificates and in the files that we write. Reports and pictures show the
labels, and a schedule or a table of weights may use either. So a label must fit one node, and be no other node's id.

>>> shown_names(["0", "1", "2", "fetch"], {0: "all", 1: "map", 2: "map", 3: "Fetch the data"})
('all', 'map (1)', 'map (2)', 'fetch')
"""

import re
from collections import Counter
from collections.abc import Mapping, Sequence

# As 7, n7, Node0x7f3a, yEd's n1::n0, a hash, and Terraform's "[root] net (expand)".
_MADE_UP = re.compile(r"(?:[nvp]|node_?)?(?:-?\d++|0x[\da-f]++)(?:::n\d++)*+|[\da-f]{16,}+|\[root\] .*+", re.IGNORECASE)


def shown_names(names: Sequence[str], labels: Mapping[int, object]) -> tuple[str, ...]:
    texts = {v: " ".join(str(label).split()) for v, label in labels.items() if _MADE_UP.fullmatch(names[v])}
    texts = {v: text for v, text in texts.items() if text not in ("", names[v])}
    if not texts:
        return tuple(names)
    uses = Counter([*names, *texts.values()])
    shown = list(names)
    for v, text in texts.items():
        if uses[text] == 1:
            shown[v] = text
        elif (longer := f"{text} ({names[v]})") not in uses:
            shown[v], uses[longer] = longer, 1
    return tuple(shown)
