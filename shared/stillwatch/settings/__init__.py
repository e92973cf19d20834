"""What users can set, and how a settings file is read."""
