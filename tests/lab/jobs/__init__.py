"""The parts of scripts/test-jobs."""
