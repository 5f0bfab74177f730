"""Live: a small-step, position-based solver in float32."""
