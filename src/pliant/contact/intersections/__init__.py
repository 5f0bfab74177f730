"""Surfaces that touch or cross on the start frame."""
