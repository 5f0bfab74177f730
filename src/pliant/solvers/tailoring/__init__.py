"""Sewing and tearing, which change a cloth's topology between the frames of either solver."""
