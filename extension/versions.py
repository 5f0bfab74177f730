"""What differs between the Blenders from 4.2 on."""

from typing import Any


def keyed_curves(owner: Any) -> Any:
    """The collection of F-curves that an object's or a scene's active action holds for it."""
    animation = owner.animation_data
    if not animation or not animation.action:
        return ()
    if not hasattr(animation, "action_slot"):  # Slots came in 4.4.
        return animation.action.fcurves
    slot = animation.action_slot
    strips = (strip for layer in animation.action.layers for strip in layer.strips)
    bags = (strip.channelbag(slot) for strip in strips if slot)
    return next((bag.fcurves for bag in bags if bag), ())
