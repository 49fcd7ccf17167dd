# The backward pass.

grad_sources = files('arithmetic.cpp', 'differentiate.cpp', 'graph.cpp', 'reads.cpp', 'rules.cpp')
