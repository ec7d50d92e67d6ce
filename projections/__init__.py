"""Read models: events in, tables out, and the queries on them."""
