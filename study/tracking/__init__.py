"""The store's contract on MLflow, with the registry and the dashboards. Only this package imports MLflow."""
