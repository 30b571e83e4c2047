"""Accuracy on seven public logs, with no flags."""
