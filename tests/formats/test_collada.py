import numpy as np
import pytest
from hypothesis import given

import pliant
from pliant.formats.collada import read_collada
from pliant.geometry.measures import area, area_vectors
from tests.fuzzing import damaged, quick
from tests.robots import public_urdf

INPUTS = '<input semantic="NORMAL" source="#n" offset="0"/>'
INPUTS += '<input semantic="VERTEX" source="#v" offset="1"/>'
TRIANGLES = f"<triangles>{INPUTS}<p>9 0 9 1 9 2  9 0 9 2 9 3</p></triangles>"
USE = '<instance_geometry url="#square"/>'
SQUARE = [[0, 0, 0], [1, 0, 0], [1, 1, 0], [0, 1, 0]]
SWAPPED = "1 0 0 0  0 1 0 0  0 0 1 0  5 0 0 1"


def collada(faces=TRIANGLES, nodes=f"<node>{USE}</node>", metres=1, library=""):
    """A unit square that faces up."""
    return f"""<?xml version="1.0" encoding="utf-8"?>
<COLLADA xmlns="http://www.collada.org/2005/11/COLLADASchema" version="1.4.1">
<asset><unit meter="{metres}"/><up_axis>Y_UP</up_axis></asset>
<library_geometries><geometry id="square"><mesh>
<source id="p"><float_array id="a" count="12">0 0 0 1 0 0 1 1 0 0 1 0</float_array>
<technique_common><accessor source="#a" count="4" stride="3"/></technique_common></source>
<vertices id="v"><input semantic="POSITION" source="#p"/></vertices>
{faces}</mesh></geometry></library_geometries>
<library_nodes>{library}</library_nodes>
<library_visual_scenes><visual_scene id="s">{nodes}</visual_scene></library_visual_scenes>
<scene><instance_visual_scene url="#s"/></scene></COLLADA>""".encode()


@pytest.mark.parametrize(
    "faces",
    [
        TRIANGLES,
        f"<polylist>{INPUTS}<vcount>4</vcount><p>9 0 9 1 9 2 9 3</p></polylist>",
        f"<polygons>{INPUTS}<p>9 0 9 1 9 2</p><p>9 0 9 2 9 3</p></polygons>",
        f"<trifans>{INPUTS}<p>9 0 9 1 9 2 9 3</p></trifans>",
        f"<tristrips>{INPUTS}<p>9 0 9 1 9 3 9 2</p></tristrips>",
    ],
    ids=lambda faces: faces[1:9],
)
def test_every_kind_of_face_is_read_and_no_axis_is_swapped(faces):
    mesh = read_collada(collada(faces))
    assert area_vectors(mesh.vertices, mesh.triangles).tolist() == [[0, 0, 0.5]] * 2


def test_nodes_apply_from_the_inside_out_and_then_the_unit():
    inner = f"<node><rotate>0 0 1 90</rotate><scale>2 3 1</scale>{USE}</node>"
    outer = "<matrix>1 0 0 10  0 1 0 0  0 0 1 0  0 0 0 1</matrix><translate>0 0 5</translate>"
    mesh = read_collada(collada(nodes=f"<node>{outer}{inner}</node>", metres=0.01))
    assert mesh.vertices[2] == pytest.approx((0.07, 0.02, 0.05))


def test_a_mirrored_instance_of_a_node_keeps_its_faces_outward():
    use = '<instance_node url="#part"/>'
    nodes = f"<node>{use}</node><node><scale>-1 1 1</scale>{use}</node>"
    mesh = read_collada(collada(nodes=nodes, library=f'<node id="part">{USE}</node>'))
    assert area_vectors(mesh.vertices, mesh.triangles).sum(axis=0).tolist() == [0, 0, 2]
    assert np.ptp(mesh.vertices[:, 0]) == 2


def controlled(weight):
    """The square, and beside it a skin on a morph of it."""
    library = f"""<library_controllers><controller id="skin"><skin source="#morph">
<bind_shape_matrix>2 0 0 0  0 2 0 0  0 0 2 0  0 0 0 1</bind_shape_matrix></skin></controller>
<controller id="morph"><morph source="#square"><source id="w"><float_array>{weight}</float_array>
</source><targets><input semantic="MORPH_WEIGHT" source="#w"/></targets></morph></controller>
</library_controllers><scene>"""
    skin = '<node><translate>9 0 0</translate><instance_controller url="#skin"/></node>'
    return collada(nodes=f"<node>{USE}{skin}</node>").replace(b"<scene>", library.encode())


def test_a_skin_is_read_as_it_was_bound(load):
    mesh = load("a.dae", controlled(0))
    assert (mesh.vertices[:, 0].tolist(), len(mesh.triangles)) == ([0, 1, 1, 0, 9, 11, 11, 9], 4)


@pytest.mark.parametrize(
    ("values", "layout", "names"),
    [
        ("0 0 0 1 0 0 1 1 0 0 1 0 7 7 7", 'stride="3"', "XYZ"),
        ("7 0 0 0 7 1 0 0 7 1 1 0 7 0 1 0", 'stride="4"', " XYZ"),
        ("7 0 0 0 7 1 0 0 7 1 1 0 7 0 1 0", 'stride="4" offset="1"', "XYZ"),
    ],
    ids=["count", "unnamed", "offset"],
)
def test_an_accessor_picks_the_positions(values, layout, names):
    params = "".join(f'<param name="{name}"/>' if name.strip() else "<param/>" for name in names)
    text = collada().decode().replace("0 0 0 1 0 0 1 1 0 0 1 0", values)
    text = text.replace('stride="3"/>', f"{layout}>{params}</accessor>")
    assert read_collada(text.encode()).vertices.tolist() == SQUARE


def test_geometries_that_use_the_same_ids_keep_their_own_vertices():
    text = collada(nodes=f'<node>{USE}<instance_geometry url="#big"/></node>').decode()
    first = text[text.index("<geometry ") : text.index("</library_geometries>")]
    second = first.replace("square", "big").replace("1 0 0 1 1 0 0 1 0", "2 0 0 2 2 0 0 2 0")
    mesh = read_collada(text.replace(first, first + second).encode())
    assert mesh.vertices[:, 0].tolist() == [0, 1, 1, 0, 0, 2, 2, 0]


def test_a_folded_fan_is_not_cut_anew():
    data = collada(f"<trifans>{INPUTS}<p>9 0 9 1 9 2 9 3</p></trifans>")
    mesh = read_collada(data.replace(b"1 0 0 1 1 0 0 1 0", b"1 0 0 0 2 0 0.2 1 0"))
    assert mesh.triangles.tolist() == [[0, 1, 2], [0, 2, 3]]


LINES = f"<lines>{INPUTS}<p>9 0 9 1</p></lines><linestrips>{INPUTS}<p>9 1 9 2 9 3</p></linestrips>"


def test_lines_alone_make_a_rod():
    assert read_collada(collada(LINES)).edges.tolist() == [[0, 1], [1, 2], [2, 3]]


@pytest.mark.parametrize(
    ("data", "warning", "triangles"),
    [
        (collada(TRIANGLES + LINES), "lines and points are left out", 2),
        (collada().replace(b"</mesh>", b"</mesh><spline/>"), "<spline>", 2),
        (collada().replace(b"<triangles>", b'<triangles count="3">'), "3 faces but holds 2", 2),
        (controlled(0.5), "shape keys", 4),
    ],
    ids=["lines", "spline", "count", "morph"],
)
def test_what_is_left_out_is_warned_of(load, data, warning, triangles):
    with pytest.warns(pliant.PliantWarning, match=rf"a\.dae: .*{warning}"):
        assert len(load("a.dae", data).triangles) == triangles


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (collada(nodes='<node id="a"><instance_node url="#a"/></node>'), "holds itself"),
        (collada(nodes='<node><instance_geometry url="other.dae#x"/></node>'), "in another file"),
        (collada(nodes='<node><instance_geometry url="#x"/></node>'), '"#x", but holds none'),
        (collada().replace(b"</geometry>", b'</geometry><geometry id="square"/>'), "holds 2"),
        (collada().replace(b"</mesh>", b"</mesh><brep/>"), "<brep>"),
        (collada(TRIANGLES + "<quads/>"), "<quads>"),
        (collada(nodes=f'<node><asset><unit meter="2"/></asset>{USE}</node>'), "of its own"),
        (collada(nodes=f"<node><asset><up_axis>Z_UP</up_axis></asset>{USE}</node>"), "<up_axis>"),
        (collada(nodes=f"<node><matrix>{SWAPPED}</matrix>{USE}</node>"), "last row"),
        (collada(nodes=""), "no faces"),
        (collada(metres=0), "do not add up"),
        (collada()[:-30], "broken XML"),
        (collada().replace(b"<COLLADA ", b'<!DOCTYPE c [<!ENTITY a "1">]><COLLADA '), "entities"),
        (b"<robot/>", "not <COLLADA>"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_read_is_refused(data, message):
    with pytest.raises(pliant.InputError, match=message):
        read_collada(data)


@quick
@given(damaged(collada(nodes=f"<node><rotate>0 0 1 90</rotate><scale>2 3 1</scale>{USE}</node>")))
def test_damage_is_read_or_refused(data):
    try:
        assert np.isfinite(read_collada(data).vertices).all()
    except pliant.InputError as error:
        assert str(error).endswith(".")


def test_public_files_agree_with_another_reader():
    trimesh, reader = pytest.importorskip("trimesh"), pytest.importorskip("collada")
    files = sorted(public_urdf("robotiq").parents[1].rglob("*.dae"))
    assert len(files) == 10
    for file in files:
        ours, theirs = pliant.load_mesh(file), trimesh.load(file, force="mesh")
        metres = reader.Collada(str(file)).assetInfo.unitmeter or 1
        bounds = ours.vertices.min(axis=0), ours.vertices.max(axis=0)
        assert np.array(bounds) == pytest.approx(metres * theirs.bounds, abs=1e-7)
        assert area(ours.vertices, ours.triangles) == pytest.approx(metres**2 * theirs.area, 1e-5)
