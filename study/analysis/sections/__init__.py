"""The numbers behind the report, with one module for each of its sections."""
