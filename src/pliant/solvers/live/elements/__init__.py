"""Live's elastic elements: lattice cells, fibres, and the strain elements of cloth and rods."""
