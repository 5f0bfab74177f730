"""Soft-body simulation in real units. `docs/python.md` shows how these names fit together."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from pliant.errors import InputError, PliantError, PliantWarning, SolveError
from pliant.formats.meshes import load_mesh
from pliant.formats.scene_file import load_scene
from pliant.formats.scene_writer import save_scene
from pliant.formats.tet_writer import save_tets
from pliant.formats.urdf import load_robot
from pliant.model.constraints.grab import Grab
from pliant.model.inputs import Inputs
from pliant.model.pose import Pose
from pliant.model.readings import Contacts, JointState, JointStates
from pliant.model.state import State
from pliant.scene.articulation import Articulation
from pliant.scene.body import Body, Kind
from pliant.scene.constraint import Constraint
from pliant.scene.contact_pair import ContactPair
from pliant.scene.field import Field
from pliant.scene.hook import Hook
from pliant.scene.joints import Joint
from pliant.scene.keys import Keys
from pliant.scene.mesh import Mesh
from pliant.scene.recipes import RECIPES, Recipe
from pliant.scene.review import JointReview, review_joints, review_keys
from pliant.scene.robot import Link, Robot
from pliant.scene.scene import Scene
from pliant.scene.seam import Seam
from pliant.version import __version__

if TYPE_CHECKING:
    from pliant.bakes.baking import bake
    from pliant.bakes.exporting import export_bake
    from pliant.bakes.reading import Bake, open_bake
    from pliant.bakes.stepped import record
    from pliant.model.meshing.mesher import Meshed, mesh_body
    from pliant.preview.viewing import view
    from pliant.solvers.batch import Batch
    from pliant.solvers.estimate import Estimate, estimate
    from pliant.solvers.simulation import Simulation
    from pliant.sweeps.results import Sweep, Trial
    from pliant.sweeps.sweeping import sweep

__all__ = [
    "RECIPES", "Articulation", "Bake", "Batch", "Body", "Constraint", "ContactPair", "Contacts",
    "Estimate", "Field", "Grab", "Hook", "InputError", "Inputs", "Joint", "JointReview",
    "JointState", "JointStates", "Keys", "Kind", "Link", "Mesh", "Meshed", "PliantError",
    "PliantWarning", "Pose", "Recipe", "Robot", "Scene", "Seam", "Simulation", "SolveError",
    "State", "Sweep", "Trial", "__version__", "bake", "estimate", "export_bake", "load_mesh",
    "load_robot", "load_scene", "mesh_body", "open_bake", "record", "review_joints", "review_keys",
    "save_scene", "save_tets", "sweep", "view",
]  # fmt: skip

# These need Numba, which is slow to import. Describing a scene, and starting Blender, do not.
_ON_FIRST_USE = {
    "bake": "bakes.baking",
    "export_bake": "bakes.exporting",
    "Bake": "bakes.reading",
    "open_bake": "bakes.reading",
    "record": "bakes.stepped",
    "Batch": "solvers.batch",
    "Meshed": "model.meshing.mesher",
    "mesh_body": "model.meshing.mesher",
    "view": "preview.viewing",
    "Estimate": "solvers.estimate",
    "estimate": "solvers.estimate",
    "Simulation": "solvers.simulation",
    "Sweep": "sweeps.results",
    "Trial": "sweeps.results",
    "sweep": "sweeps.sweeping",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in _ON_FIRST_USE:
            raise AttributeError(f"module 'pliant' has no attribute {name!r}")
        return getattr(import_module(f"pliant.{_ON_FIRST_USE[name]}"), name)

    def __dir__() -> list[str]:
        return __all__
