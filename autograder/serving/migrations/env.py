"""Run by Alembic, inside the transaction that `database.py` has opened."""

from alembic import context

context.configure(connection=context.config.attributes["connection"])
context.run_migrations()
