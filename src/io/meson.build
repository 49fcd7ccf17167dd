# Reading and writing NumPy's files, and printing in its layout.

io_sources = files('elements.cpp', 'file.cpp', 'npy.cpp', 'npy_data.cpp', 'npy_header.cpp', 'npz.cpp',
                   'number_text.cpp', 'print.cpp')
