"""A whole bake as one animated scene, in the formats that other programs open."""
