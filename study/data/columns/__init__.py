"""Finding which of a table's columns holds what.

`contents` describes a column's cells, and `roles` gives each column its role from that and from its name.
`questions` lists the choices where that is not settled, and `matching` carries roles over to a later table.
`posts` reads the text columns, and finds them again in a table that is given to a trained model.
"""
