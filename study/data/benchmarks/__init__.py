"""The catalogue of shared tasks, SOLID and the submission formats."""
