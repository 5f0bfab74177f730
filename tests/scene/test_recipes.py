import dataclasses
import pickle

import pytest

import pliant
from pliant import RECIPES, InputError, Recipe
from pliant.scene.fingerprint import changed_settings
from tests.scenes import box, obj_text, solid


@pytest.fixture
def load(tmp_path):
    (tmp_path / "cube.obj").write_text(obj_text(box()))

    def load(kind, *lines):
        head = f'[[body]]\nname = "jeans"\nkind = "{kind}"\nmesh = "cube.obj"\n'
        (tmp_path / "scene.toml").write_text(head + "\n".join(lines))
        return pliant.load_scene(tmp_path / "scene.toml")

    return load


@pytest.mark.parametrize("recipe", RECIPES.values(), ids=RECIPES)
def test_a_scene_file_and_python_make_the_same_body(load, recipe):
    (read,) = load(recipe.kind, f'recipe = "{recipe.name}"').bodies
    made = recipe.body(name="jeans", mesh=box())
    assert made.kind == read.kind and changed_settings(made) == changed_settings(read) != {}
    assert all(getattr(read, name) == value for name, value in recipe.values.items())


def test_explicit_values_override_the_recipe_even_if_they_are_the_defaults(load):
    (read,) = load("cloth", "density = 1000", 'recipe = " Denim"').bodies
    made = RECIPES["denim"].body(name="jeans", mesh=box(), density=1000)
    for body in (read, made):
        assert (body.density, body.thickness) == (1000, 0.0008)


@pytest.mark.parametrize(
    ("kind", "line", "said"),
    [
        ("cloth", 'recipe = "denium"', 'no recipe "denium". Did you mean "denim"?'),
        ("cloth", 'recipe = "qqq"', "Choose from: silk, cotton,"),
        ("cloth", "recipe = 3", "must be a name in quotes"),
        ("cloth", 'recipie = "silk"', 'Did you mean "recipe"?'),
        ("solid", 'recipe = "denim"', "Make its kind cloth, or choose from: jelly,"),
        ("collider", 'recipe = "wood"', "Make its kind rigid, or give it no recipe"),
        ("clot", 'recipe = "silk"', "kind is 'clot'"),
    ],
)
def test_a_bad_recipe_is_refused_with_its_cure(load, kind, line, said):
    with pytest.raises(InputError, match=r'scene\.toml: body "jeans": ') as caught:
        load(kind, line)
    assert said in str(caught.value) and caught.value.body == "jeans"


def test_applying_changes_the_material_and_nothing_else():
    before = solid(friction=0.9, resolution=0.3, pins=[1], location=(1, 2, 3), fibre_young=7)
    after = RECIPES["foam"].apply(before)
    names = [field.name for field in dataclasses.fields(before)]
    changed = {name for name in names if repr(getattr(before, name)) != repr(getattr(after, name))}
    assert changed == {"young", "poisson", "density", "damping"}
    with pytest.raises(InputError, match='body "jelly": the recipe "silk" is for a cloth body'):
        RECIPES["silk"].apply(before)


def test_nothing_is_left_of_the_recipe_before():
    rope = RECIPES["rope"].body(name="line", mesh=box(), radius=0.01)
    wire = RECIPES["wire"].apply(rope)
    assert rope.bending_young and wire.bending_young is None and wire.radius == 0.01


def test_a_saved_scene_holds_the_values_and_so_outlives_the_recipe(load, tmp_path):
    pliant.save_scene(load("cloth", 'recipe = "silk"'), tmp_path / "saved.toml")
    assert "recipe" not in (tmp_path / "saved.toml").read_text()
    assert pliant.load_scene(tmp_path / "saved.toml").bodies[0].thickness == 0.00015


def test_a_recipe_of_ones_own_is_checked_and_can_travel():
    dough = Recipe("dough", "solid", {"young": 2e4})
    assert dough.values["density"] == 1000 and pickle.loads(pickle.dumps(dough)) == dough
    for kind, values, said in [
        ("solid", {"friction": 1}, '"friction" is not a material setting of a solid body'),
        ("solid", {"young": -1}, "young is -1"),
        ("solid", [1], "values must be given by name"),
        ("collider", {}, "a collider has no material"),
    ]:
        with pytest.raises(InputError, match=f'recipe "dough": {said}'):
            Recipe("dough", kind, values)


def test_the_built_in_recipes_cannot_be_changed_by_accident():
    with pytest.raises(TypeError):
        RECIPES["jelly"].values["young"] = 1
