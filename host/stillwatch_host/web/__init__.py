"""The dashboard and the HTTP API. This file imports nothing, so that the credential commands avoid FastAPI."""
