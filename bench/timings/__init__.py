"""The sections of compare_speed.py."""
