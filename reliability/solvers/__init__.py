"""Kernels, the SVM path and sparse Bayes: arrays in, record out. The only package that imports Numba."""
