"""Blender's properties follow the library's declarations."""

import importlib

import pytest


def test_untouched_properties_give_the_librarys_defaults(studio):
    declarations = importlib.import_module("pliant.scene.settings")
    cube = studio.add(location=(0, 0, 0), resolution=0)
    studio.scene.property_unset("pliant")
    studio.scene.frame_end = 48
    described = studio.adapter("export.scene_export").describe_alone(studio.scene, cube)
    for owner in (described, described.bodies[0]):
        for name, setting in declarations.settings_of(type(owner)).items():
            default = getattr(owner, "own_defaults", {}).get(name, setting.default)
            assert getattr(owner, name) == pytest.approx(setting.check(name, default)), name


def test_properties_carry_range_description_and_whether_they_can_be_keyed(studio):
    properties = studio.adapter("props.setting_values")
    for group, settings in (
        (studio.add().pliant, properties.BODY_SETTINGS),
        (studio.scene.pliant, properties.SCENE_SETTINGS),
    ):
        for name, setting in settings.items():
            declared = group.bl_rna.properties[name]
            assert declared.description.startswith(setting.description)
            assert declared.is_animatable == setting.animatable
            if hasattr(setting.type, "low"):
                limits = (setting.type.low, setting.type.high)
                assert (declared.hard_min, declared.hard_max) == pytest.approx(limits)


def test_a_setting_left_to_pliant_is_passed_on_once_touched(studio):
    cube, describe = studio.add(), studio.adapter("export.scene_export").describe_alone
    cube.pliant.kind, cube.pliant.self_contact, cube.pliant.bending_young = "CLOTH", False, 0
    body = describe(studio.scene, cube).bodies[0]
    assert (body.self_contact, body.bending_young) == (False, 0)


def test_enums_keep_the_numbers_that_files_are_saved_with(studio):
    def numbered(group, name):
        return {item.value: item.identifier for item in group.bl_rna.properties[name].enum_items}

    kinds = ["NONE", "SOLID", "CLOTH", "ROD", "RIGID", "COLLIDER"]
    assert numbered(studio.add().pliant, "kind").items() >= set(enumerate(kinds))
    assert numbered(studio.scene.pliant, "solver").items() >= {(0, "LIVE"), (1, "FINAL")}
