"""The stages that train. The command line and the estimator both run these."""
