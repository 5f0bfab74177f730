"""What ties nodes to each other, to an animation or to a hand."""
