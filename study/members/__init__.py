"""Members know no ensemble and no store, and their training loop needs only torch and transformers."""
