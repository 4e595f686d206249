"""Finished members as small files, which carry them between stores."""
