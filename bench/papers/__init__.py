"""The four papers' experiments, repeated on small logs. docs/papers.md has the command."""
