"""What shows a simulation in Blender: helper objects, node trees and Mesh Cache modifiers."""
