# Reading and writing NumPy's files, and printing in its layout.

header_parser_sources = files('descr.cpp', 'elements.cpp', 'npy_header.cpp')
io_sources = header_parser_sources + files('file.cpp', 'npy.cpp', 'npy_data.cpp', 'npz.cpp', 'number_text.cpp',
                                           'print.cpp')
