"""Measuring photographs with the shipped model. Nothing here imports torch."""

from benchmark.measuring.measurement import Measurement, Measurer, measure

__all__ = ["Measurement", "Measurer", "measure"]
