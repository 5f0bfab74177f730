"""Cages, embeddings and the spatial queries behind them."""
