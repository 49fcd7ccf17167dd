// What the tests of files assert: an error of one type that names its cause, and an array's values.
#pragma once

#include <functional>
#include <vector>
#include <weft/io/npz.hpp>

#include "scratch.hpp"
#include "support/catch.hpp"

#define CHECK_FAILS(expression, Type, words) \
    CHECK_THAT(message_of<Type>([&] { static_cast<void>(expression); }), ContainsSubstring(words))

template <class Type>
std::string message_of(const std::function<void()>& action) {
    try {
        action();
    } catch (const Type& error) {
        return error.what();
    }
    return "nothing was thrown";
}

template <class Array>
std::vector<typename Array::value_type> values_of(const Array& array) {
    return std::vector(array.begin(), array.end());
}
