"""The home page: assess one patient."""
