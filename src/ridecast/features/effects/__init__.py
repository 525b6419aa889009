"""Effects: the factors by which special dates and known covariates multiply demand.

A model that sees only a series' values forecasts them with the effects divided out.
"""
