"""Functions of two variables: classics, typed formulas, and the plane through a problem's minimiser."""
