"""Migrations, numbered in order. Never edit one that has been released."""
