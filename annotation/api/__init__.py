"""The REST API. It holds no rules: it calls the services that the pages call."""
