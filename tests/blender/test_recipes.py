import json
from types import SimpleNamespace
from unittest.mock import Mock

import numpy as np
import pytest

TEXT = "pliant-presets.json"


def settings(obj):
    names = [each.identifier for each in obj.pliant.bl_rna.properties]
    return {name: (repr(getattr(obj.pliant, name)), obj.pliant.is_property_set(name))
            for name in names if name != "rna_type"}  # fmt: skip


def title(studio, obj):
    return studio.adapter("recipes.register").recipe_title(studio.scene, obj)


def menu(studio, obj, name="recipes"):
    """The texts of its entries. Without a window, Blender draws no menu."""
    layout, context = Mock(), SimpleNamespace(scene=studio.scene, object=obj)
    getattr(studio.bpy.types, f"PLIANT_MT_{name}").draw(SimpleNamespace(layout=layout), context)
    return [call.kwargs["text"] for call in layout.method_calls if "text" in call.kwargs]


@pytest.mark.parametrize("metres", [1, 0.01])
def test_every_recipe_reaches_the_solver_as_the_library_gives_it(studio, metres):
    studio.scene.unit_settings.scale_length = metres
    bodies = {kind: studio.body(kind.upper(), name=kind) for kind in ("solid", "cloth", "rigid")}
    bodies["rod"] = studio.line("rod", (0, 0, 1), (1, 0, 1))
    assert title(studio, bodies["solid"]) == "Default"
    for name, recipe in studio.pliant.RECIPES.items():
        studio.select(obj := bodies[recipe.kind])
        assert studio.bpy.ops.pliant.apply_recipe(recipe=name.upper()) == {"FINISHED"}
        (body,) = studio.adapter("export.scene_export").describe_alone(studio.scene, obj).bodies
        assert {key: getattr(body, key) for key in recipe.values} == pytest.approx(recipe.values)
        assert title(studio, obj) == name.replace("_", " ").title()
    obj.pliant.density = 123
    assert title(studio, obj) == "Custom"


def test_a_recipe_changes_the_material_of_what_it_suits_and_nothing_else(studio, capsys):
    plain = studio.add(name="Plain")
    tuned = studio.body("SOLID", name="Tuned", settings={"friction": 0.9, "air_drag": 2})
    others = studio.body("CLOTH", "grid", "Sheet"), studio.body("COLLIDER", "plane", "Floor")
    unselected = studio.add(name="Unselected")
    studio.select(plain, tuned, *others)
    before, census = {obj: settings(obj) for obj in studio.scene.objects}, studio.census()
    assert studio.bpy.ops.pliant.apply_recipe(recipe="FOAM") == {"FINISHED"}
    for obj in (plain, tuned):
        changed = {name for name, value in settings(obj).items() if value != before[obj][name]}
        assert changed == {"young", "poisson", "density", "damping", "yield_stretch"}
    assert all(settings(obj) == before[obj] for obj in (*others, unselected))
    assert studio.census() == census
    assert 'Sheet: the recipe "foam" is for a solid body' in capsys.readouterr().out


def test_a_recipe_that_suits_nothing_selected_is_refused(studio):
    before = settings(obj := studio.add())
    with pytest.raises(RuntimeError, match=r"Cube: .* Make its kind cloth"):
        studio.bpy.ops.pliant.apply_recipe(recipe="DENIM")
    assert settings(obj) == before


def test_a_keyed_setting_is_pointed_out(studio, capsys):
    studio.key(studio.add().pliant, "young", {1: 1e4, 9: 1e5})
    studio.bpy.ops.pliant.apply_recipe(recipe="RUBBER")
    assert "Cube keeps its animation of Stiffness" in capsys.readouterr().out


def test_a_recipe_takes_effect_in_live_and_makes_a_bake_stale(studio):
    cube = studio.prepare(studio.add(size=0.4, location=(0, 0, 0.3), resolution=0.1))
    studio.play(6)
    studio.bpy.ops.pliant.apply_recipe(recipe="FOAM")
    studio.replay(12)
    expected = studio.in_library(cube, 11, **studio.pliant.RECIPES["foam"].values)
    np.testing.assert_allclose(studio.shown(cube), expected, atol=1e-4)
    studio.scene.frame_end = 3
    studio.bake()
    studio.select(cube)
    studio.bpy.ops.pliant.apply_recipe(recipe="JELLY")
    assert "Cube" in studio.stale
    studio.bpy.ops.pliant.apply_recipe(recipe="FOAM")
    assert not studio.stale


def test_presets_are_saved_replaced_shared_by_scenes_and_deleted(studio, tmp_path):
    ops, name = studio.bpy.ops.pliant, 'Sail "{0}" 100% ø\\'
    sail = studio.body("CLOTH", "grid", settings={"thickness": 0.004, "friction": 0.9})
    ops.save_preset(name=f" {name} ")
    sail.pliant.shear_young = 321
    ops.save_preset(name=name)
    ops.save_preset(name="Spare")
    sail.pliant.thickness = 0.5  # A preset is a copy.
    studio.open(studio.save(tmp_path / "shot.blend"))
    stored = json.loads(studio.bpy.data.texts[TEXT].as_string())
    assert stored["version"] == 1 and list(stored["presets"]) == [name, "Spare"]

    studio.bpy.context.window.scene = studio.bpy.data.scenes.new("Centimetres")
    studio.scene.unit_settings.scale_length = 0.01
    flag = studio.body("CLOTH", "grid", settings={"bending_young": 5})
    ops.apply_preset(name=name)
    assert (flag.pliant.thickness, flag.pliant.shear_young) == pytest.approx((0.4, 321))
    assert flag.pliant.friction == 0.5 and not flag.pliant.is_property_set("bending_young")
    assert title(studio, flag) == name and name in menu(studio, flag)

    ops.delete_preset(name=name)
    assert title(studio, flag) == "Spare" and flag.pliant.shear_young == 321
    with pytest.raises(RuntimeError, match=r'no preset "Spore"\. Did you mean "Spare"'):
        ops.apply_preset(name="Spore")
    ops.delete_preset(name="Spare")
    assert not studio.bpy.data.texts
    with pytest.raises(RuntimeError, match="Give the preset a name"):
        ops.save_preset(name=" ")


def test_the_menu_offers_what_suits_the_body(studio):
    studio.add()
    studio.bpy.ops.pliant.save_preset(name="Dough")
    offered = menu(studio, studio.body("CLOTH", "grid"))
    assert "Denim" in offered and not {"Jelly", "Dough"} & set(offered)
    assert menu(studio, None, "delete_preset") == ["Dough"]


def test_every_operator_can_be_undone(studio):
    ops, saved = studio.bpy.ops, studio.adapter("recipes.presets").saved
    studio.add()
    ops.ed.undo_push()
    states = [(5e4, [])]
    for operator, options in [
        (ops.pliant.apply_recipe, {"recipe": "JELLY"}),
        (ops.pliant.save_preset, {"name": "Mine"}),
        (ops.pliant.apply_recipe, {"recipe": "RUBBER"}),
        (ops.pliant.save_preset, {"name": "Other"}),
        (ops.pliant.apply_preset, {"name": "Mine"}),
        (ops.pliant.delete_preset, {"name": "Mine"}),
    ]:
        assert "UNDO" in operator.bl_options
        operator(**options)
        ops.ed.undo_push()
        states.append((studio["Cube"].pliant.young, list(saved())))
    assert len(set(map(repr, states))) == len(states)
    for state in reversed(states[:-1]):
        ops.ed.undo()
        assert (studio["Cube"].pliant.young, list(saved())) == state


@pytest.mark.parametrize(
    ("source", "said"),
    [
        ('{"version": 2, "presets": []}', "saved by a newer Pliant"),
        ('{"version": 1, "presets": {"A": 1}}', 'must hold a "version" and "presets"'),
        ('{"version": 1, "presets": {"A": {"kind": "rod", "values": {"young": 0}}}}', "young is 0"),
        ("{", "not valid JSON"),
    ],
)
def test_presets_that_cannot_be_read_are_never_overwritten(studio, source, said):
    cube = studio.add()
    (text := studio.bpy.data.texts.new(TEXT)).from_string(source)
    for operator in ("save_preset", "apply_preset", "delete_preset"):
        with pytest.raises(RuntimeError, match=f"{TEXT}: .*{said}"):
            getattr(studio.bpy.ops.pliant, operator)(name="A")
    assert text.as_string() == source
    assert any(said in line for line in menu(studio, cube))
    studio.bpy.ops.pliant.apply_recipe(recipe="FAT")
    assert title(studio, cube) == "Fat"
