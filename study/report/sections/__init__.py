"""The sentences and tables of a study's page, with one module for each topic."""
