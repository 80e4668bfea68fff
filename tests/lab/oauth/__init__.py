"""The parts of scripts/test-oauth."""
