"""The JSON routes. Their docstrings and models are what /openapi.json says."""
