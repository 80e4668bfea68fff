"""The parts of scripts/score-paging."""
