"""The kinds of member. They import no ensemble and no store."""
