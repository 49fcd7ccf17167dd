# Reading and writing NumPy's files.

io_sources = files()
