"""Views, learned views and their calibration."""
