"""Image stabilisation: estimates camera shake from landmarks, and undoes it."""
