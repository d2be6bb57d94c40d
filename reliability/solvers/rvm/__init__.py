"""The relevance vector machine, by the fast marginal-likelihood algorithm."""
