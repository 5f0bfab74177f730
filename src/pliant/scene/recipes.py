"""Named materials. `docs/recipes.md` gives their values as a laboratory would measure them."""

from __future__ import annotations

import dataclasses
from collections.abc import Mapping
from types import MappingProxyType
from typing import Any

from pliant.errors import InputError, about
from pliant.scene.body import KIND, SOLID_YOUNG, Body, Kind
from pliant.scene.settings import Setting, settings_of, suggestion

# What a body is made of, as against its size, its place, its meshing and how it meets others.
_MATERIAL = (
    "young", "poisson", "density", "damping", "thickness", "shear_young", "shear_poisson",
    "bending_young", "bending_poisson", "stretch_stiffening", "rigidity", "yield_stretch",
    "yield_angle", "weft_young", "stretch_limit", "twist_young",
)  # fmt: skip
OF_HAIR = ("hair", "radius", "keep_style", "fullness")  # Only a recipe that gives them has them.


def material_settings(kind: str) -> dict[str, Setting]:
    """The settings that a recipe holds for a kind of body. A collider has none."""
    declared = settings_of(Body)
    return {name: declared[name] for name in _MATERIAL if kind in declared[name].kinds}


@dataclasses.dataclass(frozen=True)
class Recipe:
    """A material for one kind of body, in SI units.

    `values` is completed with the defaults, so a body keeps nothing of the recipe that it had.
    """

    name: str
    kind: Kind
    values: Mapping[str, Any]
    description: str = ""

    def __post_init__(self) -> None:
        if not isinstance(self.name, str) or not self.name.strip():
            raise InputError(f"A recipe's name is {self.name!r}, but must be some text.")
        with about(f'recipe "{self.name}"'):
            object.__setattr__(self, "kind", KIND.check("kind", self.kind))
            object.__setattr__(self, "values", self._completed())

    def _completed(self) -> Mapping[str, Any]:
        if not (declared := material_settings(self.kind)):
            raise InputError("a collider has no material. Choose another kind.")
        if not isinstance(self.values, Mapping):
            raise InputError('values must be given by name, as in {"density": 900}.')
        if self.kind is Kind.ROD:
            declared |= {key: settings_of(Body)[key] for key in OF_HAIR if key in self.values}
        for key in self.values:
            if key not in declared:
                hint = suggestion(str(key), declared)
                raise InputError(f'"{key}" is not a material setting of a {self.kind} body. {hint}')
        values = {
            name: setting.check(name, self.values.get(name, setting.default))
            for name, setting in declared.items()
        }
        if self.kind is Kind.SOLID:
            values["young"] = values["young"] or SOLID_YOUNG
        return MappingProxyType(values)

    def __reduce__(self) -> tuple[Any, ...]:
        return Recipe, (self.name, self.kind, dict(self.values), self.description)

    @staticmethod
    def named(name: str, kind: str | None = None) -> Recipe:
        """The built-in recipe of that name, in any case, and with spaces or underscores.

        For an unknown name, the error offers only recipes of this `kind` of body.
        """
        if not isinstance(name, str):
            raise InputError(f'recipe is {name!r}, but must be a name in quotes, such as "jelly".')
        if (found := RECIPES.get("_".join(name.lower().split()))) is None:
            fitting = [known for known, recipe in RECIPES.items() if recipe.kind == kind]
            raise InputError(f'there is no recipe "{name}". {suggestion(name, fitting or RECIPES)}')
        return found

    def values_for(self, kind: str) -> dict[str, Any]:
        """Its values, or an `InputError` if it is for another kind of body."""
        if (kind := KIND.check("kind", kind)) is self.kind:
            return dict(self.values)
        fitting = ", ".join(name for name, recipe in RECIPES.items() if recipe.kind is kind)
        otherwise = f"choose from: {fitting}" if fitting else "give it no recipe"
        raise InputError(
            f'the recipe "{self.name}" is for a {self.kind} body, but its kind is {kind}. '
            f"Make its kind {self.kind}, or {otherwise}."
        )

    def body(self, *, name: str, **settings: Any) -> Body:
        """A body of this material. It takes the arguments of `Body`, which override the recipe."""
        with about(f'body "{name}"', name):
            values = self.values_for(settings.setdefault("kind", self.kind))
        return Body(name=name, **values | settings)

    def apply(self, body: Body) -> Body:
        """A copy of the body that is made of this material, and is otherwise the same."""
        with about(body.label, body.name):
            values = self.values_for(body.kind)
        return dataclasses.replace(body, **values)


def _figures(value: float) -> float:
    return float(f"{value:.3g}")


def _solid(
    name: str, about: str, young: float, poisson: float, density: float, damping: float
) -> Recipe:
    values = {"young": young, "poisson": poisson, "density": density, "damping": damping}
    return Recipe(name, Kind.SOLID, values, about)


def _sheet(
    name: str,
    about: str,
    *,
    grams: float,  # A square metre.
    millimetres: float,
    stretch: float,  # N/m, at small strains.
    shear: float,  # N/m.
    bending: float,  # µN·m.
    poisson: float = 0.0,
    stiffening: float = 0.0,
) -> Recipe:
    """Threads slide on each other, so a fabric's three moduli are measured one by one."""
    thickness = _figures(1e-3 * millimetres)
    values = {
        "density": 1e-3 * grams / thickness,
        "thickness": thickness,
        "young": stretch / thickness,
        "poisson": poisson,
        "shear_young": 2 * (1 + poisson) * shear / thickness,
        "bending_young": 12e-6 * (1 - poisson**2) * bending / thickness**3,
        "stretch_stiffening": stiffening,
        "damping": 4.0,
    }
    return Recipe(name, Kind.CLOTH, {key: _figures(each) for key, each in values.items()}, about)


def _rod(
    name: str, about: str, young: float, bending: float | None, density: float, damping: float
) -> Recipe:
    values = {"young": young, "bending_young": bending, "density": density, "damping": damping}
    return Recipe(name, Kind.ROD, values, about)


def _hair(
    name: str, about: str, *, microns: float, young: float, damping: float, fullness: float
) -> Recipe:
    """Keratin, in a fibre of this diameter. `young` is that of a lock as it is pulled straight."""
    values = {"young": young, "bending_young": 4e9, "twist_young": 2.5e9, "density": 1300}
    values |= {"damping": damping, "radius": _figures(0.5e-6 * microns), "fullness": fullness}
    return Recipe(name, Kind.ROD, values | {"hair": True, "keep_style": True}, about)


def _rigid(name: str, about: str, rigidity: float, density: float) -> Recipe:
    return Recipe(name, Kind.RIGID, {"rigidity": rigidity, "density": density}, about)


def _yielding(recipe: Recipe, **limit: float) -> Recipe:
    return dataclasses.replace(recipe, values={**recipe.values, **limit})


# Blender numbers them by their place, so new ones go last.
# fmt: off
_BUILT_IN = (
    _solid("jelly", "Firm gelatine, which wobbles for long", 1e4, 0.48, 1050, 1),
    _solid("fat", "Soft, heavy tissue that soon settles", 5e3, 0.48, 920, 10),
    _solid("flesh", "Skin, fat and muscle taken as one", 6e4, 0.47, 1040, 8),
    _solid("muscle", "Firm, toned muscle", 1.2e5, 0.47, 1060, 8),
    _solid("silicone", "The soft silicone of toys and prosthetics", 2.5e5, 0.48, 1080, 2),
    _solid("rubber", "Natural rubber, which bounces", 1.5e6, 0.49, 950, 0.5),
    _solid("foam", "Cushion foam, which is light and squashes without bulging", 3e4, 0.1, 35, 40),
    _sheet("silk", "Light silk, which falls in many fine folds",
           grams=60, millimetres=0.15, stretch=80, shear=8, bending=1.3, stiffening=300),
    _sheet("cotton", "Plain-woven cotton, as in a shirt or a bed sheet",
           grams=140, millimetres=0.3, stretch=200, shear=22, bending=16, stiffening=300),
    _sheet("denim", "Heavy twill, as in jeans",
           grams=420, millimetres=0.8, stretch=1200, shear=150, bending=90, stiffening=200),
    _sheet("wool", "Soft woven wool, as in a suit",
           grams=220, millimetres=0.5, stretch=400, shear=30, bending=12, stiffening=100),
    _sheet("jersey", "Knitted cotton, which stretches, as in a T-shirt",
           grams=160, millimetres=0.6, stretch=100, shear=30, bending=2.5, stiffening=10),
    _sheet("leather", "Jacket leather, which holds broad folds",
           grams=800, millimetres=1.1, stretch=9000, shear=3400, bending=300, poisson=0.3),
    _sheet("latex", "Thin rubber sheet, as in a balloon",
           grams=285, millimetres=0.3, stretch=450, shear=151, bending=4.4, poisson=0.49),
    _rod("rope", "Laid fibre rope: hard to stretch and easy to bend", 3e8, 2e6, 700, 4),
    _rod("cable", "An electric lead: copper strands in plastic", 1e9, 4e7, 2000, 4),
    _rod("elastic", "A cord of solid rubber", 1.5e6, None, 950, 1),
    _rod("wire", "Spring steel wire", 2e11, None, 7850, 0.5),
    _rigid("wood", "Pine", 1e10, 500),
    _rigid("plastic", "Solid ABS, as in toy bricks", 2.2e9, 1050),
    _rigid("stone", "Granite", 5e10, 2700),
    _rigid("steel", "Solid steel", 2e11, 7850),
    _yielding(_sheet("paper", "Office paper, which keeps a crease",
                     grams=80, millimetres=0.1, stretch=2e4, shear=7700, bending=300, poisson=0.3),
              yield_angle=20),
    _yielding(_sheet("foil", "Kitchen foil, which keeps every wrinkle",
                     grams=43, millimetres=0.016, stretch=2e4, shear=7700, bending=26, poisson=0.3),
              yield_angle=3),
    _yielding(_solid("clay", "Soft modelling clay, which keeps a dent", 2e5, 0.49, 1700, 10),
              yield_stretch=1.04),
    _yielding(_rod("soft_wire", "Aluminium craft wire, which stays bent", 7e10, None, 2700, 4),
              yield_angle=2),
    _hair("straight_hair", "Straight or wavy hair, which swings",
          microns=80, young=1e8, damping=5, fullness=0.5),
    _hair("curly_hair", "Curls, which are full and bounce",
          microns=90, young=3e5, damping=6, fullness=0.8),
    _hair("fur", "An animal's coat, which soon springs back",
          microns=110, young=1e8, damping=12, fullness=0.3),
)
# fmt: on
RECIPES: Mapping[str, Recipe] = MappingProxyType({recipe.name: recipe for recipe in _BUILT_IN})
