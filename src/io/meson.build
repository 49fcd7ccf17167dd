# Reading and writing NumPy's files and safetensors, and printing in NumPy's layout.

header_parser_sources = files('descr.cpp', 'elements.cpp', 'npy_header.cpp')
safetensors_parser_sources = files('safetensors_header.cpp')
io_sources = header_parser_sources + safetensors_parser_sources + files(
  'arrays.cpp', 'file.cpp', 'npy.cpp', 'npy_data.cpp', 'npz.cpp', 'number_text.cpp', 'print.cpp', 'safetensors.cpp',
)
