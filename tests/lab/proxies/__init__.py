"""The parts of scripts/test-proxies."""
