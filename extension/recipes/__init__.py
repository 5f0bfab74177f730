"""Gives bodies a material by name: a recipe of the library's, or a preset saved in the file."""
