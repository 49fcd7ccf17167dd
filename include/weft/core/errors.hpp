// The exceptions that Weft throws, and the one way their messages are put together.
#pragma once

#include <concepts>
#include <stdexcept>
#include <string>
#include <string_view>
#include <weft/core/index.hpp>

namespace weft {

/// The base of every error that Weft throws.
struct WEFT_EXPORT Error : std::runtime_error {
    using std::runtime_error::runtime_error;
};
/// Shapes or axes that do not fit.
struct WEFT_EXPORT ShapeError : Error {
    using Error::Error;
};
/// An index outside its axis.
struct WEFT_EXPORT IndexError : Error {
    using Error::Error;
};
/// An argument or an element whose value is not allowed.
struct WEFT_EXPORT ValueError : Error {
    using Error::Error;
};
/// A damaged or unsupported file.
struct WEFT_EXPORT FormatError : Error {
    using Error::Error;
};
/// A file that cannot be read or written.
struct WEFT_EXPORT IoError : Error {
    using Error::Error;
};
/// No GPU, operands in different places, something that cannot run on a GPU, or a failure of CUDA.
struct WEFT_EXPORT DeviceError : Error {
    using Error::Error;
};

namespace detail {

WEFT_EXPORT void append(std::string& text, std::string_view words);
WEFT_EXPORT void append(std::string& text, const PerAxis& values);  // as a tuple: (2, 5)
WEFT_EXPORT void append(std::string& text, double value);
template <std::integral T>
void append(std::string& text, T value) {
    text += std::to_string(value);
}

template <class... Parts>
std::string text_of(const Parts&... parts) {
    std::string text;
    (append(text, parts), ...);
    return text;
}

template <std::derived_from<Error> E, class... Parts>
[[noreturn, gnu::cold, gnu::noinline]] void fail(const Parts&... parts) {
    throw E(text_of(parts...));
}

}  // namespace detail
}  // namespace weft
