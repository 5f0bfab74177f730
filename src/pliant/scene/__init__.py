"""What a user describes: frozen scenes and bodies, and the declarations of their settings."""
