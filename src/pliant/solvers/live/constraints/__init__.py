"""Live's impulse solver for constraint rows, and its motors, attachments and grab."""
