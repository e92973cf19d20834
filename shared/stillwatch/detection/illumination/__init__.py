"""Illumination compensation: estimates a smooth field of gain and tint, and divides it out."""
