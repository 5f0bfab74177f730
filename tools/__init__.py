"""What `dev.py` builds and installs with. Only the standard library is imported here."""
