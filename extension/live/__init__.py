"""Live on the timeline: a player for each scene, its cached frames, and Drag."""
