"""The properties generated from the library's settings, and the widgets that draw them."""
