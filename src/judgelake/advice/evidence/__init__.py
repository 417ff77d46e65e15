"""Reading the marts into the records that decisions are made on."""
