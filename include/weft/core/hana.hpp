// The parts of Boost.Hana that Weft uses.
#pragma once

// Hana names a template parameter I, which <complex.h> defines as a macro.
#pragma push_macro("I")
#undef I
#include <boost/hana/basic_tuple.hpp>
#include <boost/hana/for_each.hpp>
#pragma pop_macro("I")
