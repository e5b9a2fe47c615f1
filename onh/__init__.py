"""The optic nerve head itself: photographs, crops, vessels, depth and measurements."""
