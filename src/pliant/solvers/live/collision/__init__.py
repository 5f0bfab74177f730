"""Live's collision pipeline, from the broad phase to the contact planes."""
