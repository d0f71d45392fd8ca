"""What every part may use: checks, files, notation, cores, progress and compiling."""
