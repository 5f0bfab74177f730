"""Baking: sampling the timeline, the worker, native playback, and whether a bake still holds."""
