"""Numbers, tables and remarks, as people read them."""
