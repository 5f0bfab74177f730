"""The tools that sew borders together, and take seams out."""
