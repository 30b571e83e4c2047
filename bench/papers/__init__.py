"""The four papers' experiments, repeated on small logs. Run `python -m papers` in bench/."""
