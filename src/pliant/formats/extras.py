"""Libraries that are installed only by those who want them."""

from importlib import import_module

from pliant.errors import InputError

# By extra of pyproject.toml: what it is for, its package, and a module that shows that it loads.
_EXTRAS = {
    "usd": ("a USD export", "usd-core", "pxr.UsdGeom"),
    "gltf": ("a glTF export", "pygltflib", "pygltflib"),
    "vtk": ("a VTK export", "vtk", "vtkmodules.vtkIOXML"),
    "view": ("the 3D view", "k3d", "k3d"),
}


def require(extra: str) -> None:
    """Raises an `InputError` that says what to install, unless an extra's library loads."""
    purpose, package, module = _EXTRAS[extra]
    try:
        import_module(module)
    except ImportError as error:
        is_absent = isinstance(error, ModuleNotFoundError) and f"{module}.".startswith(
            f"{error.name}."
        )
        cause = "is not installed" if is_absent else f"does not load ({error})"
        raise InputError(
            f"{purpose} needs {package}, which {cause}. In a clone of Pliant, run: "
            f'pip install ".[{extra}]". Or run: pip install {package}'
        ) from None
