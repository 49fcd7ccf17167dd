source_headers = include_directories('.')
engine_sources = files('core/messages.cpp')
kernel_libraries = []
