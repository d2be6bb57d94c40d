"""How far to trust a prediction: TRE, conformal p-values, calibration, and the scikit-learn estimators."""
