"""Files in and out. Nothing here touches the database."""
