"""DuckDB for SQLAlchemy, as the checks need it. It has a name of its own, so other users of DuckDB are unaffected."""

from typing import Any

import duckdb_engine


class ReadOnly(duckdb_engine.Dialect):
    """Great Expectations fetches a result after releasing its connection, whose rollback would discard it.

    The database is read-only, so there is nothing to roll back.
    """

    def do_begin(self, connection: Any) -> None:
        pass

    def do_rollback(self, connection: Any) -> None:
        pass

    def get_pk_constraint(self, *_: Any, **__: Any) -> Any:
        """No table here has a primary key, and asking the catalogue for one is slow."""
        return {"constrained_columns": [], "name": None}
