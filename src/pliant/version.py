__version__ = "0.2.0"
BUILD = ""  # In the Blender extension's wheel, a digest of the library's files.
