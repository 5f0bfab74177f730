"""The nodes that give a body's vertices their places: as weighted sums, or ready-made.

Blender's cost for a small mesh lies in starting each node, and the sums take 26 of them. So Live
works out such a mesh itself, and writes it into the helper after the cage's nodes.
"""

from collections import Counter
from typing import Any

from . import node_tree
from .node_tree import Builder

# Blender spreads the sums of a larger mesh over its cores, while Live would do them on one.
_MOST_VERTICES = 10_000
_FIRST_ROW = "First Vertex Row"
_READY_MADE = Counter(SAMPLE_INDEX=1, MATH=1, INDEX=1, POSITION=1)


def _sums(width: int) -> Counter[str]:
    shared = Counter(INDEX=1, POSITION=1)
    return shared + Counter(SAMPLE_INDEX=3 * width, INPUT_ATTRIBUTE=2 * width, VECT_MATH=width)


def first_row(tree: Any) -> int | None:
    """Of the ready-made vertices in the helper. None if the tree reads none."""
    node = tree.nodes.get(_FIRST_ROW)
    return int(node.inputs[1].default_value) if node else None


def suits_ready_made(tree: Any, vertex_count: int, width: int) -> bool:
    """Tears need the binding's count, and linked data can be written only a row at a time."""
    is_large = vertex_count > _MOST_VERTICES and width == node_tree.WIDTH  # Hair's sums are dear.
    if is_large or node_tree.PARTING in tree.nodes or tree.library:
        return False
    # A view that came first may be the first release's, which expects only nodes in the helper.
    return _FIRST_ROW in tree.nodes or node_tree.VIEW not in tree.nodes


class _Inputs:
    """Those that take the vertices' places and their count. None where the user has rewired."""

    def __init__(self, tree: Any) -> None:
        self._tree = tree
        # Read once, since `socket.links` searches them all.
        self._sources = {link.to_socket: link.from_node for link in tree.links}
        chosen = node_tree.first_switch(tree)
        placing = self._source(chosen, "True", "SET_POSITION")
        fits = self._source(self._source(chosen, "Switch", "MATH"), 1, "MATH")
        self.places = placing.inputs["Position"] if placing and fits else None
        self.count: Any = fits.inputs[1] if fits else None
        self.counter = self._source(fits, 1, "ATTRIBUTE_DOMAIN_SIZE")

    def _source(self, node: Any, socket: str | int, kind: str) -> Any:
        found = self._sources.get(node.inputs[socket]) if node else None
        return found if found and found.type == kind else None

    def _feeding(self, socket: Any) -> set[Any]:
        """The nodes that an input depends on, short of the helpers."""
        node = self._sources.get(socket)
        if not node or node.type == "OBJECT_INFO":
            return set()
        return {node}.union(*map(self._feeding, node.inputs))

    def vacate(self, expected: Counter[str]) -> bool:
        """Removes the nodes that give the places. False if they are others, or have other uses."""
        if not self.places:
            return False
        nodes = self._feeding(self.places)
        takers = (taker for taker, node in self._sources.items() if node in nodes)
        is_shared = any(taker != self.places and taker.node not in nodes for taker in takers)
        if is_shared or (nodes and Counter(node.type for node in nodes) != expected):
            return False
        for node in nodes:
            self._tree.nodes.remove(node)
        return True


def _geometry(tree: Any, helper: str) -> Any:
    return tree.nodes[helper].outputs["Geometry"]


def drop_sums(tree: Any, width: int) -> None:
    _Inputs(tree).vacate(_sums(width))


def use_sums(tree: Any, width: int = node_tree.WIDTH) -> None:
    if not (inputs := _Inputs(tree)).vacate(_READY_MADE):
        return
    build = Builder(tree)
    nodes, binding = _geometry(tree, node_tree.NODES), _geometry(tree, node_tree.BINDING)
    tree.links.new(node_tree.weighted_sums(build, nodes, binding, width), inputs.places)
    if not inputs.count.is_linked:
        tree.links.new(build.vertex_count(binding), inputs.count)


def _add_ready_made(tree: Any, inputs: _Inputs) -> None:
    build, helper = Builder(tree), _geometry(tree, node_tree.NODES)
    index, position = (build.add(f"GeometryNodeInput{name}")[0] for name in ("Index", "Position"))
    rows = build.math("ADD", index, 0)
    rows.node.name = rows.node.label = _FIRST_ROW
    tree.links.new(build.sample(helper, position, rows, "FLOAT_VECTOR"), inputs.places)
    if inputs.counter:  # Told the count, the tree need not evaluate the binding at all.
        tree.nodes.remove(inputs.counter)


def use_ready_made(tree: Any, row: int, vertex_count: int, width: int) -> None:
    inputs = _Inputs(tree)
    if first_row(tree) is None:
        if not inputs.vacate(_sums(width)):
            return
        _add_ready_made(tree, inputs)
    for socket, value in ((tree.nodes[_FIRST_ROW].inputs[1], row), (inputs.count, vertex_count)):
        if socket and socket.default_value != value:  # Any write updates the whole tree.
            socket.default_value = value
