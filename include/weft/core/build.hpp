// What depends on the flags that a file is compiled with.
#pragma once

/// Marks what the library exports.
#define WEFT_EXPORT __attribute__((visibility("default")))

// Code that holds or instantiates arithmetic lives in an inline namespace of this name. Otherwise the
// linker could give one file the loops of another, which has -ffast-math or no optimisation.
#if defined(WEFT_BUILDING_LIBRARY)
#define WEFT_BUILD library
#elif defined(__FAST_MATH__) || defined(__ASSOCIATIVE_MATH__) || defined(__RECIPROCAL_MATH__) || \
    defined(__NO_SIGNED_ZEROS__) || __FINITE_MATH_ONLY__
#define WEFT_BUILD fast_math
#define WEFT_BUILD_TAG [[gnu::abi_tag("fast_math")]]
#elif defined(__OPTIMIZE__)
#define WEFT_BUILD optimised
#else
#define WEFT_BUILD unoptimised
#endif

// Marks a type that others' templates evaluate, as `emplace_back(x / y)` does. The other builds give the same
// bits, so they may share those.
#ifndef WEFT_BUILD_TAG
#define WEFT_BUILD_TAG
#endif

namespace weft::detail::inline WEFT_BUILD {

/// A class that all files share cannot be in that namespace, so its members take this as a last
/// template argument.
struct ThisBuild;

}  // namespace weft::detail::inline WEFT_BUILD
