"""Formulas and laws: their parser, and their evaluation."""
