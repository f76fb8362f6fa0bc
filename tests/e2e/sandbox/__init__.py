"""A probe of the sandbox, the record of its answers, and their comparison."""
