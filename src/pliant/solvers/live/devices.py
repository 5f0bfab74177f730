"""Chooses where Live runs."""

from pliant.compute.gpu.device import DeviceError, Gpu, has_card, open_gpu
from pliant.errors import InputError
from pliant.scene.scene import Device

# Below this many soft nodes a frame takes a processor less time than its dispatches take to send.
WORTHWHILE_NODES = 20_000


def gpu_for(device: Device, nodes: int) -> Gpu | None:
    """`nodes` are the soft ones that move."""
    if device is Device.CPU or (device is Device.AUTO and nodes < WORTHWHILE_NODES):
        return None
    try:
        return open_gpu() if device is Device.GPU or has_card() else None
    except DeviceError as error:
        if device is Device.AUTO:
            return None
        raise InputError(f'device is "gpu", but {error}. Or set it to "cpu" or "auto".') from None
