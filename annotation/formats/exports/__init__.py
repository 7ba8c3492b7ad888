"""Writers of the files that leave a study, one module each."""
