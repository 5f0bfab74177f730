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


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (collada(nodes='<node id="a"><instance_node url="#a"/></node>'), "holds itself"),
        (collada(nodes='<node><instance_geometry url="other.dae#x"/></node>'), "do not add up"),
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
