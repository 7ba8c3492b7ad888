"""The pages. They hold no rules: they read through selectors and write through services."""
