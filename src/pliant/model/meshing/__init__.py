"""Fills a closed surface with tets that share it."""
