import contextlib
import struct

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import pliant
from pliant import InputError
from pliant.formats.gmsh import read_gmsh
from pliant.geometry.measures import tet_volumes
from tests.final_scenes import block, body, run, start
from tests.fuzzing import damaged, quick
from tests.scenes import G, data_file

CUBE = block((1, 1, 1), (1, 1, 1))
TAGS = [70, 3, 12, 5, 41, 8, 9, 20]
LAYOUTS = [(version, order) for version in ("2.2", "4", "4.1") for order in (None, "<", ">")]


def gmsh(version, order):
    """The cube and one triangle, with scattered node tags. `order` is None for text."""

    def row(kinds, *values):
        if order:
            return struct.pack(order + kinds, *values)
        return " ".join(map(str, values)).encode() + b"\n"

    points, tags = CUBE.vertices.tolist(), np.array(TAGS)
    runs = (2, 2, tags[CUBE.triangles[:1]].tolist()), (3, 4, tags[CUBE.tets].tolist())
    nodes = [row("iddd", tag, *point) for tag, point in zip(TAGS, points, strict=True)]
    if version == "2.2":
        nodes, elements = [b"8\n", *nodes], [b"6\n"]
    elif version == "4":
        nodes, elements = [row("QQ", 1, 8), row("iiiQ", 1, 3, 0, 8), *nodes], [row("QQ", 2, 6)]
    else:
        nodes = [row("4Q", 1, 8, 3, 70), row("iiiQ", 3, 1, 0, 8), *(row("Q", t) for t in TAGS)]
        nodes, elements = nodes + [row("3d", *p) for p in points], [row("4Q", 2, 6, 1, 6)]
    for dimension, kind, rows in runs:
        lead, integer = [1], "Q" if version == "4.1" else "i"
        if version != "2.2":
            elements.append(row("iiiQ", dimension, dimension, kind, len(rows)))
        elif order:
            lead, elements = [1, 0, 0], [*elements, row("3i", kind, len(rows), 2)]
        else:
            lead = [1, kind, 2, 0, 0]
        elements += [row(integer * len(lead + own), *lead, *own) for own in rows]
    header = [f"{version} {int(bool(order))} 8\n".encode(), row("i", 1) if order else b""]
    sections, end = (
        {b"MeshFormat": header, b"Nodes": nodes, b"Elements": elements},
        b"\n" * bool(order),
    )
    return b"".join(
        b"$%s\n%s$End%s\n" % (n, b"".join(rows) + end, n) for n, rows in sections.items()
    )


@pytest.mark.parametrize(("version", "order"), LAYOUTS)
def test_every_layout_gives_the_same_mesh(version, order):
    mesh = read_gmsh(gmsh(version, order))
    assert np.array_equal(mesh.vertices, CUBE.vertices) and np.array_equal(mesh.tets, CUBE.tets)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\r\n", "\r", " \n"])
def test_text_is_read_as_editors_save_it(encoding, newline):
    mesh = read_gmsh(gmsh("4.1", None).decode().replace("\n", newline).encode(encoding))
    assert np.array_equal(mesh.vertices, CUBE.vertices) and np.array_equal(mesh.tets, CUBE.tets)


def test_sections_may_come_more_than_once():
    more = b"$Nodes\n1\n99 5 5 5\n$EndNodes\n$Elements\n1\n7 4 2 0 0 70 3 12 99\n$EndElements\n"
    mesh = read_gmsh(gmsh("2.2", None) + more)
    assert mesh.vertices[8:].tolist() == [[5, 5, 5]] and sorted(mesh.tets[5]) == [0, 1, 2, 8]
    with pytest.raises(InputError, match="cut off"):
        read_gmsh(gmsh("2.2", None) + more[:-14])


def test_a_tet_in_two_physical_groups_counts_once():
    lines = gmsh("2.2", None).replace(b"\n6\n", b"\n11\n").splitlines(keepends=True)
    again = [line.replace(b"1 4 2 0", b"1 4 2 7") for line in lines[-6:-1]]
    assert np.array_equal(read_gmsh(b"".join([*lines[:-1], *again, lines[-1]])).tets, CUBE.tets)


def test_an_unknown_type_of_element_is_named():
    with pytest.raises(InputError, match="elements of type 92"):
        read_gmsh(gmsh("4.1", None).replace(b"3 3 4 5\n", b"3 3 92 5\n"))


@pytest.mark.parametrize(
    ("version", "old", "new"),
    [
        ("2.2", b"\n8\n", b"\n7\n"),
        ("2.2", b"\n6\n", b"\n7\n"),
        ("2.2", b"\n3 -0.5", b"\n3 3 -0.5"),
        ("4.1", b"3 3 4 5\n", b"3 3 4 4\n"),
        ("4.1", b"$EndNodes", b"1 2 3\n$EndNodes"),
        ("4", b"$EndElements", b""),
    ],
)
def test_counts_that_do_not_add_up_are_refused(version, old, new):
    assert old in gmsh(version, None)
    with pytest.raises(InputError, match="export it again"):
        read_gmsh(gmsh(version, None).replace(old, new))


@pytest.mark.parametrize(("version", "order"), [each for each in LAYOUTS if each[1] != ">"])
@quick
@given(data=st.data())
def test_damage_gives_a_mesh_or_a_refusal(version, order, data):
    with contextlib.suppress(InputError):
        assert len(read_gmsh(data.draw(damaged(gmsh(version, order)))).tets)


@pytest.mark.parametrize(
    ("name", "nodes", "tets", "volume"),
    [
        ("ipc_cube", 8, 6, 1),
        ("ipc_mat20x20", 800, 2166, 0.013),
        ("ipc_sphere1K", 1760, 6851, 0.51848),
        ("ipc_rod", 630, 1722, 0.0012),
        ("ipc_torus", 200, 491, 0.072654),
        ("ipc_corner_v40", 285, 812, 5.9997e-6),
        ("ipc_armadillo13K", 13230, 54985, 2.3752e5),
        ("erleben/spike", 5, 2, 1),
        ("uipc_cube", 8, 5, 1),
        ("uipc_link", 491, 1499, 0.10202),
        ("polyfem_cube_ftetwild", 2169, 9799, 1),
        ("polyfem_box_cavity", 91, 251, 1.2237e-5),
        ("polyfem_bar", 1088, 3646, 10),
        ("polyfem_sphere_P2", 80, 30, 2.8621),
        ("polyfem_22_ascii", 8, 5, 0.83333),
        ("polyfem_41_binary", 8, 5, 0.83333),
    ],
)
def test_real_files(name, nodes, tets, volume):
    mesh = pliant.load_mesh(data_file(f"tets/{name}.msh"))
    assert (len(mesh.vertices), len(mesh.tets)) == (nodes, tets)
    assert tet_volumes(mesh.vertices, mesh.tets).sum() == pytest.approx(volume, rel=1e-4)


def test_hexahedra_are_refused_by_name():
    with pytest.raises(InputError, match=r"polyfem_cube_hex\.msh: it holds no tetrahedra"):
        pliant.load_mesh(data_file("tets/polyfem_cube_hex.msh"))


def test_second_order_nodes_ride_along():
    mesh = pliant.load_mesh(data_file("tets/polyfem_sphere_P2.msh"))
    assert run(start(body("solid", mesh)), 2) == pytest.approx(
        mesh.vertices - [0, 0, G / 2 / 12**2], abs=1e-5
    )


def test_a_pin_holds_a_node_that_lies_outside_its_tet():
    mesh = pliant.Mesh([*np.eye(4, 3), (0.6, 0.6, -0.1)], tets=[(0, 1, 2, 3)])
    assert run(start(body("solid", mesh, pins=[4])), 4)[4] == pytest.approx(mesh.vertices[4])


def test_live_carries_every_node_of_a_tet_mesh():
    mesh = block((1, 1, 1), (2, 2, 2))
    cube = body("solid", mesh, location=(0, 0, 0.6), resolution=0.25, young=1e6, damping=20)
    x = run(pliant.Simulation(pliant.Scene(bodies=[cube], ground=True)), 12)
    assert x == pytest.approx(mesh.vertices + np.array([0, 0, 0.5]), abs=0.02)
