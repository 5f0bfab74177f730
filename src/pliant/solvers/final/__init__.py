"""Final: implicit Euler in float64, along paths on which no surfaces cross."""
