"""The sidebar's main panels, the tangle overlay and the Demos menu."""
